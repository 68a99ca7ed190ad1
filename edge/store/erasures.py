"""Who has been erased, in a form that names nobody."""

from __future__ import annotations

import hashlib

from edge.store.database import Database
from edge.values import Person


def add(database: Database, person: Person) -> None:
    database.execute("INSERT OR IGNORE INTO erasures VALUES (?)", (digest(person.id),))


def digest(person_id: str) -> bytes:
    return hashlib.sha256(person_id.encode()).digest()
