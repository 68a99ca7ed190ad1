"""The list of people."""

from __future__ import annotations

import secrets
from dataclasses import dataclass

from edge.access.rules import Terms
from edge.store import terms
from edge.store.database import Database, now
from edge.values import Person


@dataclass(frozen=True)
class Listing:
    id: str
    name: str
    photos: int
    added: str
    terms: Terms


def add(database: Database, name: str) -> Person:
    person = Person(secrets.token_hex(6), name)
    row = (person.id, name, name.casefold(), now())
    database.execute("INSERT INTO people (id, name, folded_name, added) VALUES (?, ?, ?, ?)", row)
    return person


def put_from_fleet(database: Database, person: Person) -> None:
    database.execute(
        "INSERT INTO people (id, name, folded_name, added, from_fleet) VALUES (?, ?, ?, ?, 1) "
        "ON CONFLICT (id) DO UPDATE SET name = excluded.name, folded_name = excluded.folded_name",
        (person.id, person.name, person.name.casefold(), now()),
    )


def find(database: Database, id_or_name: str) -> list[Person]:
    """The person with this id, or else all who have this name in any letter case."""
    select, folded = "SELECT id, name FROM people", id_or_name.casefold()
    rows = database.execute(f"{select} WHERE id = ?", (folded,)).fetchall()
    rows = rows or database.execute(f"{select} WHERE folded_name = ?", (folded,)).fetchall()
    return [Person(*row) for row in rows]


def listing(database: Database) -> list[Listing]:
    rows = database.execute(
        "SELECT id, name, (SELECT count(*) FROM templates WHERE person_id = people.id), added, "
        "terms FROM people ORDER BY folded_name, added"
    )
    return [Listing(row[0], row[1], row[2], row[3], terms.parse(row[4])) for row in rows]


def remove(database: Database, person: Person) -> None:
    database.execute("DELETE FROM people WHERE id = ?", (person.id,))
