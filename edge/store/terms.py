"""Each person's terms of access, and the groups and holidays that they refer to."""

from __future__ import annotations

from functools import lru_cache

from edge.access.rules import Rules, Terms
from edge.access.schedule import ALWAYS
from edge.store import settings
from edge.store.database import Database
from edge.values import Person

UNLIMITED = Terms()


def parse(stored: str | None) -> Terms:
    return Terms.model_validate_json(stored) if stored else UNLIMITED


def of(database: Database, person: Person) -> Terms:
    (stored,) = database.execute("SELECT terms FROM people WHERE id = ?", (person.id,)).fetchone()
    return parse(stored)


def changed_since(database: Database, revision: int) -> dict[str, str | None]:
    """Each person's, by id and still to be parsed."""
    return dict(database.execute("SELECT id, terms FROM people WHERE version > ?", (revision,)))


def save(database: Database, person: Person, terms: Terms) -> None:
    stored = None if terms == UNLIMITED else terms.model_dump_json(exclude_defaults=True)
    database.execute("UPDATE people SET terms = ? WHERE id = ?", (stored, person.id))


def any_limited_in_time(database: Database) -> bool:
    has_hours = any(group.hours != ALWAYS for group in rules(database).groups.values())
    dated = """SELECT 1 FROM people INDEXED BY people_with_dates WHERE instr(terms, '"valid_')"""
    return has_hours or database.execute(dated).fetchone() is not None


def card_holders(database: Database, card: str) -> list[Person]:
    """A number with no facility takes each door's own, and so may be any facility's."""
    found = database.execute(
        "SELECT id, name, card FROM people WHERE card_number = ?", (card.rpartition(":")[2],)
    )
    return [
        Person(*row[:2]) for row in found if row[2] == card or ":" not in card or ":" not in row[2]
    ]


def group_sizes(database: Database) -> dict[str, int]:
    return dict(
        database.execute(
            "SELECT value, count(*) FROM people, json_each(terms, '$.groups') GROUP BY value"
        )
    )


def rules(database: Database) -> Rules:
    return _parse_rules(settings.read(database, "rules") or "{}")


def save_rules(database: Database, new: Rules) -> None:
    settings.write(database, "rules", new.model_dump_json())


@lru_cache(maxsize=1)
def _parse_rules(stored: str) -> Rules:
    """A daemon asks ten times a second."""
    return Rules.model_validate_json(stored)
