"""Listing and erasing people. Neither needs the models or the key."""

from __future__ import annotations

import logging
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.orders import Order, even_if_unsaved
from edge.store import events, people
from edge.store.database import Database, open_database, transaction
from edge.store.wipe import wipe
from edge.values import Person

log = logging.getLogger(__name__)

MAX_NAME_LENGTH = 200
ROWS_A_STEP = 256
BY_REQUEST = "by request"


def clean_name(typed: str) -> str:
    """One spelling for names that look alike: single spaces, and composed accents."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"A name needs 1 to {MAX_NAME_LENGTH} characters. Type it again.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"The name {name!r} holds a control character. Type it as plain text.")
    return name


def list_people(config: Config) -> list[people.Listing]:
    with open_database(config.terminal.state) as database:
        return people.listing(database)


def remove_person(
    config: Config, id_or_name: str, pause: Callable[[], None] = lambda: None
) -> Person:
    """Erases their name, templates, crops and pairs. Their events stay, and name nobody."""
    with open_database(config.terminal.state) as database:
        person = find_one(database, config, id_or_name)
        with even_if_unsaved(config, Order("erasure", person.id)):
            erase_in_steps(database, config, person)
        wipe(database, f"{person.name} is", pause)
    return person


def erase_in_steps(
    database: Database,
    config: Config,
    person: Person,
    how: str = BY_REQUEST,
    still_due: Callable[[], bool] = lambda: True,
) -> bool:
    """Years of events are too many for one transaction, which the door's log would wait for."""
    while True:
        with short_turn(database):
            if not (people.find(database, person.id) and still_due()):
                return False
            if events.unlink(database, person, ROWS_A_STEP) < ROWS_A_STEP:
                erase(database, config, person, how)
                return True


@contextmanager
def short_turn(database: Database) -> Iterator[None]:
    """A transaction, then as long a rest: writers poll for the lock, and must find it free."""
    with transaction(database):
        began_s = time.monotonic()
        yield
    time.sleep(time.monotonic() - began_s)


def erase(database: Database, config: Config, person: Person, how: str = BY_REQUEST) -> None:
    """The one erasure. Call it in a transaction, and `wipe` after one or many.

    Their events stay, in the outbox too, and name nobody.
    """
    forget_faces(database, person)
    people.remove(database, person)
    audit(database, config, "person_removed", how=how)


def forget_faces(database: Database, person: Person) -> None:
    """What calibration kept of them, or learnt from them."""
    # Slow to import, which listing people must not be.
    from edge.store import calibrations, pairs

    pairs.remove_of(database, person)
    if calibrations.erase_refits_of(database, person):
        log.warning("The calibration's refit rested on them, and goes. Run `nightgate calibrate`.")


def find_one(database: Database, config: Config, typed: str) -> Person:
    found = people.find(database, clean_name(typed))
    if not found:
        raise InputError(
            f"Nobody in {config.terminal.state} has the id or name {typed!r}. "
            "`nightgate people list` shows who is enrolled."
        )
    if len(found) > 1:
        ids = ", ".join(person.id for person in found)
        raise InputError(f"{len(found)} people are called {typed!r}. Name one by id: {ids}.")
    return found[0]
