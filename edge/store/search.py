"""Finding events. Each query is short, so that a slow reader never holds up an erasure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edge.store.database import Database
from edge.store.events import BLOCK, Event, select

BLOCKS_AT_ONCE = 64
END = 2**62

# For each filter: what it asks of an event, and of a span that may hold one.
_TESTS = {
    "since": ("time >= ?", "latest >= ?"),
    "before": ("time < ?", "earliest < ?"),
    "type": ("type = ?", "type = ?"),
    "reason": ("json_extract(details, '$.reason') = ?", "reason = ?"),
    "decision": ("json_extract(details, '$.decision') = ?", "decision = ?"),
    "person_id": ("person_id = ?", None),
}
_GRANT = {"type": "access", "reason": "match", "decision": "granted"}
# Word for word as in the index `other_events_by_person`.
_NO_GRANT = (
    "NOT (type = 'access' AND json_extract(details, '$.reason') IS 'match' "
    "AND json_extract(details, '$.decision') IS 'granted')"
)


@dataclass(frozen=True)
class Query:
    """Times are as stored."""

    since: str | None = None
    before: str | None = None
    type: str | None = None
    reason: str | None = None
    decision: str | None = None
    person_id: str | None = None


def find(
    database: Database,
    query: Query,
    limit: int,
    low: int = 0,
    high: int = END,
    newest_first: bool = False,
) -> dict[int, Event]:
    """By number, from `low` to `high`."""
    given = {name: value for name, value in vars(query).items() if value is not None}
    where = " AND ".join([*(_TESTS[name][0] for name in given), "number BETWEEN ? AND ?"])
    index = None
    if "person_id" in given:
        index = "events_by_person"
        if any(given.get(name, value) != value for name, value in _GRANT.items()):
            index, where = "other_events_by_person", f"{where} AND {_NO_GRANT}"
    by_spans = given and not index
    ranges = _ranges(database, given, low, high, newest_first) if by_spans else [(low, high)]
    found: dict[int, Event] = {}
    for first, last in ranges:
        values = [*given.values(), max(first, low), min(last, high)]
        found |= select(database, where, values, limit - len(found), newest_first, index)
        if len(found) == limit:
            break
    return found


def newest_number(database: Database) -> int:
    return int(database.execute("SELECT coalesce(max(number), 0) FROM events").fetchone()[0])


def reasons(database: Database) -> list[str]:
    found = database.execute("SELECT DISTINCT reason FROM event_spans WHERE reason != ''")
    return sorted(reason for (reason,) in found)


def _ranges(
    database: Database, given: dict[str, str], low: int, high: int, newest_first: bool
) -> Iterator[tuple[int, int]]:
    """The part of each block that may hold a match."""
    tests = " AND ".join(str(_TESTS[name][1]) for name in given)
    first, last = low // BLOCK, high // BLOCK
    while rows := database.execute(
        f"SELECT block, min(first), max(last) FROM event_spans WHERE {tests} "
        f"AND block BETWEEN ? AND ? GROUP BY block ORDER BY block {'DESC' * newest_first} LIMIT ?",
        [*given.values(), first, last, BLOCKS_AT_ONCE],
    ).fetchall():
        yield from (row[1:] for row in rows)
        first, last = (first, rows[-1][0] - 1) if newest_first else (rows[-1][0] + 1, last)
