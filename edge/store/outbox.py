"""The events that the broker has yet to be known to hold."""

from __future__ import annotations

from collections.abc import Sequence

from edge.store.database import Database
from edge.store.events import Event, select


def unsent(database: Database, limit: int, after: int = 0) -> dict[int, Event]:
    """The oldest, by number."""
    return select(database, "unsent AND number > ?", [after], limit)


def backlog(database: Database, after: int = 0) -> int:
    found = database.execute("SELECT count(*) FROM events WHERE unsent AND number > ?", (after,))
    return int(found.fetchone()[0])


def mark_sent(database: Database, numbers: Sequence[int]) -> None:
    database.executemany("UPDATE events SET unsent = 0 WHERE number = ?", zip(numbers))
