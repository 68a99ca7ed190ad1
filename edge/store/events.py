"""The event log, which is also the outbox for the broker."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from edge.store.database import Database, now
from edge.store.details import Details
from edge.values import Person

# Over ten years of a door that is used 2,500 times a day. Past it the oldest go.
MAX_EVENTS = 10_000_000
PAGE = 1000

EventType = Literal["access", "door", "feedback", "alert", "fault", "recovery", "audit"]


@dataclass(frozen=True)
class Event:
    type: EventType
    details: Details
    person: Person | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    time: str = field(default_factory=now)

    def to_json(self) -> str:
        name, person_id = (self.person.name, self.person.id) if self.person else (None, None)
        head = {"id": self.id, "time": self.time, "type": self.type}
        return json.dumps({**head, **self.details, "person": name, "person_id": person_id})


def append(database: Database, event: Event, to_send: bool) -> None:
    # The person may have been erased since the decision; the event then names nobody.
    person_id = event.person.id if event.person else None
    added = database.execute(
        "INSERT INTO events (id, time, type, person_id, details, unsent) "
        "VALUES (?, ?, ?, (SELECT id FROM people WHERE id = ?), ?, ?)",
        (event.id, event.time, event.type, person_id, json.dumps(event.details), to_send),
    )
    database.execute("DELETE FROM events WHERE number <= ? - ?", (added.lastrowid, MAX_EVENTS))


def read(database: Database, last: int | None = None) -> Iterator[Event]:
    """Oldest first. Read a page at a time, so that a paused reader never holds up an erasure."""
    (newest,) = database.execute("SELECT coalesce(max(number), 0) FROM events").fetchone()
    after = 0 if last is None else max(0, newest - last)
    while page := _select(database, "number > ?", [after], PAGE):
        yield from page.values()
        after = max(page)


def unsent(database: Database, limit: int) -> dict[int, Event]:
    """The oldest that the broker has not acknowledged, by number."""
    return _select(database, "unsent", [], limit)


def backlog(database: Database) -> int:
    return int(database.execute("SELECT count(*) FROM events WHERE unsent").fetchone()[0])


def mark_sent(database: Database, numbers: Sequence[int]) -> None:
    database.executemany("UPDATE events SET unsent = 0 WHERE number = ?", [(n,) for n in numbers])


def _select(database: Database, where: str, values: list[int], limit: int) -> dict[int, Event]:
    rows = database.execute(
        "SELECT number, type, details, person_id, name, events.id, time FROM events "
        f"LEFT JOIN people ON people.id = person_id WHERE {where} ORDER BY number LIMIT ?",
        [*values, limit],
    )
    return {
        number: Event(kind, json.loads(details), owner and Person(owner, name), event_id, time)
        for number, kind, details, owner, name, event_id, time in rows
    }
