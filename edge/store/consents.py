"""What each person agreed to, and when."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from edge.store.database import Database, now
from edge.values import Person


@dataclass(frozen=True)
class Consent:
    notice: str
    purpose: str
    given: date | None = None
    """The day they agreed, if not the day of the record."""
    until: date | None = None
    """The last day that it covers. After it they are erased."""


@dataclass(frozen=True)
class Record:
    consent: Consent
    recorded: str
    by: str

    @property
    def day(self) -> date:
        return self.consent.given or date.fromisoformat(self.recorded[:10])


def add(database: Database, person: Person, consent: Consent, by: str) -> None:
    days = [day and day.isoformat() for day in (consent.given, consent.until)]
    database.execute(
        "INSERT INTO consents (person_id, notice, purpose, given, until, recorded, recorded_by) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (person.id, consent.notice, consent.purpose, *days, now(), by),
    )


def of(database: Database, person: Person) -> list[Record]:
    """Oldest first. The last is in force."""
    rows = database.execute(
        "SELECT notice, purpose, given, until, recorded, recorded_by FROM consents "
        "WHERE person_id = ? ORDER BY number",
        (person.id,),
    )
    return [
        Record(Consent(notice, purpose, _day(given), _day(until)), recorded, by)
        for notice, purpose, given, until, recorded, by in rows
    ]


def latest(database: Database, person: Person) -> Consent | None:
    records = of(database, person)
    return records[-1].consent if records else None


def lacking(database: Database) -> list[Person]:
    """A fleet's operator keeps the records of its own people."""
    rows = database.execute(
        "SELECT id, name FROM people WHERE NOT from_fleet "
        "AND id NOT IN (SELECT person_id FROM consents) ORDER BY folded_name"
    )
    return [Person(*row) for row in rows]


def _day(stored: str | None) -> date | None:
    return date.fromisoformat(stored) if stored else None
