"""Which people and events have outlived their time."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from edge.store.database import Database
from edge.store.events import BLOCK
from edge.values import Person

_WHY_DUE = """
SELECT id, name, CASE
    WHEN (SELECT until FROM consents WHERE person_id = id ORDER BY number DESC) < :today
    THEN 'consent ended'
    WHEN json_extract(terms, '$.valid_until') < :expired THEN 'access expired'
    WHEN max(idle_since, coalesce(json_extract(terms, '$.valid_from'), '')) < :unseen
    THEN 'not seen'
END AS why
FROM people LEFT JOIN activity ON person_id = id WHERE NOT from_fleet AND why IS NOT NULL
"""


@dataclass(frozen=True)
class Limits:
    """Dates in ISO form: what lies before one is due. With None, nothing is."""

    today: str
    expired: str | None
    unseen: str | None
    events: str | None


def people_due(database: Database, limits: Limits) -> dict[Person, str]:
    """With why each is."""
    rows = database.execute(_WHY_DUE, asdict(limits))
    return {Person(own_id, name): why for own_id, name, why in rows}


def is_due(database: Database, limits: Limits, person: Person) -> bool:
    values = asdict(limits) | {"id": person.id}
    return database.execute(f"{_WHY_DUE} AND id = :id", values).fetchone() is not None


def any_consent_ends(database: Database) -> bool:
    return database.execute("SELECT 1 FROM consents WHERE until NOT NULL").fetchone() is not None


def uncounted(database: Database) -> list[str]:
    """The ids of those whose last sign of life has no trusted time."""
    rows = database.execute(
        "SELECT id FROM people LEFT JOIN activity ON person_id = id "
        "WHERE idle_since IS NULL AND NOT from_fleet"
    )
    return [own_id for (own_id,) in rows]


def count_from(database: Database, ids: list[str], time: str) -> None:
    database.executemany(
        "INSERT INTO activity (person_id, idle_since) SELECT id, ? FROM people WHERE id = ? "
        "ON CONFLICT (person_id) DO UPDATE SET idle_since = excluded.idle_since",
        [(time, own_id) for own_id in ids],
    )


def restart_counts(database: Database, later_than: str = "") -> None:
    database.execute("UPDATE activity SET idle_since = NULL WHERE idle_since > ?", (later_than,))


def old_events(database: Database, day: str, now: str) -> range:
    """The numbers of the events that were surely logged before that day.

    The log's order is sure, and its times are not. So an event is old only if a trusted clock
    stamped it or a later one as old, and stamped none before it as recent.
    """
    (first, last) = database.execute(
        "SELECT (SELECT min(number) FROM events), max(last) FROM event_spans "
        "WHERE trusted AND day < :day AND last < (SELECT coalesce(min(first), 1 << 62) "
        "FROM event_spans WHERE trusted AND day >= :day AND earliest <= :now)",
        {"day": day, "now": now},
    ).fetchone()
    return range(first, last + 1) if first and last else range(0)


def count_events(database: Database, numbers: range) -> int:
    """Of those that `remove_events` would remove."""
    count = "SELECT count(*) FROM events WHERE number >= ? AND number < ? AND NOT unsent"
    return int(database.execute(count, (numbers.start, numbers.stop)).fetchone()[0])


def remove_events(database: Database, numbers: range) -> int:
    """Those that the broker has yet to get stay."""
    removed = database.execute(
        "DELETE FROM events WHERE number >= ? AND number < ? AND NOT unsent",
        (numbers.start, numbers.stop),
    ).rowcount
    database.execute(
        "DELETE FROM event_spans WHERE block BETWEEN ? AND ? "
        "AND NOT EXISTS (SELECT 1 FROM events WHERE number BETWEEN first AND last)",
        (numbers.start // BLOCK, numbers.stop // BLOCK),
    )
    return removed
