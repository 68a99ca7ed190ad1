"""The record of consent. To withdraw it is to be erased."""

from __future__ import annotations

from datetime import date
from typing import TypedDict

from edge.config import Config
from edge.config.privacy import MAX_TEXT
from edge.errors import InputError
from edge.operations.audit import actor, audit
from edge.operations.clock import local_now
from edge.operations.people import find_one
from edge.store import consents
from edge.store.consents import Consent, Record
from edge.store.database import Database, open_database, transaction
from edge.values import Person


class Agreed(TypedDict, total=False):
    """What an operator says of a consent."""

    notice: str
    purpose: str
    given: date
    until: date | None


def new_consent(
    config: Config,
    notice: str | None = None,
    purpose: str | None = None,
    given: date | None = None,
    until: date | None = None,
) -> Consent:
    """From what an operator typed. `[privacy]` fills in the notice and the purpose."""
    notice = " ".join((notice or "").split()) or config.privacy.notice or "unnamed"
    purpose = " ".join((purpose or "").split()) or config.privacy.purpose
    if not all(len(text) <= MAX_TEXT and text.isprintable() for text in (notice, purpose)):
        raise InputError(f"Give a notice and a purpose as plain text of up to {MAX_TEXT} letters.")
    if until and until < max(local_now(config).date(), given or date.min):
        raise InputError(
            f"A consent that ends on {until} is over already. Correct the date, or erase the "
            "person with `nightgate people remove`."
        )
    return Consent(notice, purpose, given, until)


def next_consent(config: Config, old: Consent | None, said: Agreed, is_new: bool) -> Consent:
    """What is not `said` stays, though one that `is_new` is to the notice in `[privacy]`."""
    kept = Agreed()
    if old:
        notice = config.privacy.notice if is_new else None
        kept = Agreed(notice=notice or old.notice, purpose=old.purpose, until=old.until)
    kept.update(said)
    return new_consent(config, **kept)


def record_consent(
    database: Database, config: Config, person: Person, consent: Consent | None
) -> bool:
    """Call it in each enrolment's transaction, with or without a consent.

    Returns whether anything changed: the one in force is not recorded twice.
    """
    in_force = consents.latest(database, person)
    if consent is None and not in_force and config.privacy.require_consent:
        raise InputError(
            f"{person.name} has no consent on record, which [privacy] requires. Once they have "
            "agreed, enrol them with --consent. Nothing was enrolled."
        )
    if consent is None or consent == in_force:
        return False
    consents.add(database, person, consent, actor())
    audit(database, config, "consent_recorded", person)
    return True


def give_consent(config: Config, id_or_name: str, consent: Consent) -> Person:
    """For someone who is enrolled already."""
    with open_database(config.terminal.state) as database, transaction(database):
        person = find_one(database, config, id_or_name)
        record_consent(database, config, person, consent)
    return person


def amend_consent(config: Config, id_or_name: str, said: Agreed, is_new: bool = False) -> None:
    with open_database(config.terminal.state) as database, transaction(database):
        person = find_one(database, config, id_or_name)
        consent = next_consent(config, consents.latest(database, person), said, is_new)
        record_consent(database, config, person, consent)


def consents_of(config: Config, id_or_name: str) -> list[Record]:
    """Oldest first. The last is in force."""
    with open_database(config.terminal.state) as database:
        return consents.of(database, find_one(database, config, id_or_name))


def without_consent(config: Config) -> list[Person]:
    with open_database(config.terminal.state) as database:
        return consents.lacking(database)
