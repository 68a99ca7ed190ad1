"""Listing and erasing people. Neither needs the models or the key."""

from __future__ import annotations

import logging
import unicodedata

from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.store import erasures, people
from edge.store.database import Database, open_database, transaction, wipe_deleted
from edge.values import Person

log = logging.getLogger(__name__)

MAX_NAME_LENGTH = 200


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


def remove_person(config: Config, id_or_name: str) -> Person:
    """Erases their name, templates, crops and pairs. Their events stay, and name nobody."""
    with open_database(config.terminal.state) as database:
        with transaction(database):
            person = find_one(database, config, id_or_name)
            erase(database, config, person)
        wipe_deleted(database, f"{person.name} is")
    return person


def erase(database: Database, config: Config, person: Person, how: str = "by request") -> None:
    """The one erasure. Call it in a transaction, and `wipe` after one or many.

    Their events stay, in the outbox too, and name nobody.
    """
    forget_faces(database, person)
    people.remove(database, person)
    erasures.add(database, person)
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
