"""The event log, which is also the outbox for the broker."""

from __future__ import annotations

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from edge.store.database import Database, now
from edge.store.details import Details
from edge.values import Person

# Over ten years of a door that is used 2,500 times a day. Past it the oldest go.
MAX_EVENTS = 10_000_000
# As in the table `event_spans`.
BLOCK = 1024
# Word for word as in the index `waiting_overflow`.
_WAITING_OVERFLOW = "unsent AND type = 'fault' AND details LIKE '%\"outbox_overflow\"%'"

EventType = Literal["access", "door", "feedback", "alert", "fault", "recovery", "audit"]


@dataclass(frozen=True)
class Event:
    type: EventType
    details: Details
    person: Person | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    time: str = field(default_factory=now)

    def to_dict(self) -> dict[str, object]:
        name, person_id = (self.person.name, self.person.id) if self.person else (None, None)
        head = {"id": self.id, "time": self.time, "type": self.type}
        return {**head, **self.details, "person": name, "person_id": person_id}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())


def append(database: Database, event: Event, to_send: bool) -> None:
    if (too_old := _insert(database, event, to_send) - MAX_EVENTS) > 0:
        _report_overflow(database, too_old, event)
        database.execute("DELETE FROM events WHERE number <= ?", (too_old,))
        database.execute("DELETE FROM event_spans WHERE block < ?", (too_old // BLOCK,))


def unlink(database: Database, person: Person, limit: int) -> int:
    """Makes some of a person's events name nobody, and returns how many."""
    return database.execute(
        "UPDATE events SET person_id = NULL "
        "WHERE number IN (SELECT number FROM events WHERE person_id = ? LIMIT ?)",
        (person.id, limit),
    ).rowcount


def select(
    database: Database,
    where: str,
    values: Sequence[object],
    limit: int,
    newest_first: bool = False,
    index: str | None = None,
) -> dict[int, Event]:
    source = f"events INDEXED BY {index}" if index else "events"
    rows = database.execute(
        f"SELECT number, type, details, person_id, name, events.id, time FROM {source} "
        f"LEFT JOIN people ON people.id = person_id WHERE {where} "
        f"ORDER BY number {'DESC' * newest_first} LIMIT ?",
        [*values, limit],
    )
    return {
        number: Event(kind, json.loads(details), owner and Person(owner, name), event_id, time)
        for number, kind, details, owner, name, event_id, time in rows
    }


def _insert(database: Database, event: Event, to_send: bool) -> int:
    # The person may have been erased since the decision; the event then names nobody.
    person_id = event.person.id if event.person else None
    added = database.execute(
        "INSERT INTO events (id, time, type, person_id, details, unsent) "
        "VALUES (?, ?, ?, (SELECT id FROM people WHERE id = ?), ?, ?)",
        (event.id, event.time, event.type, person_id, json.dumps(event.details), to_send),
    )
    return added.lastrowid or 0


def _report_overflow(database: Database, too_old: int, newest: Event) -> None:
    """One fault counts all that are dropped undelivered, until it is delivered itself."""
    dropped = "SELECT count(*) FROM events WHERE unsent AND number <= ?"
    if not (count := database.execute(dropped, (too_old,)).fetchone()[0]):
        return
    for number, fault in select(database, _WAITING_OVERFLOW, [], 1).items():
        if number > too_old:
            details = json.dumps(fault.details | {"count": fault.details["count"] + count})
            database.execute("UPDATE events SET details = ? WHERE number = ?", (details, number))
            return
        count += fault.details["count"] - 1
    said: Details = {
        "reason": "outbox_overflow",
        "terminal": newest.details.get("terminal", ""),
        "clock_trusted": newest.details.get("clock_trusted", False),
        "message": "The log is full, and drops events that the broker never got. Check [mqtt].",
        "count": count,
    }
    _insert(database, Event("fault", said), to_send=True)
