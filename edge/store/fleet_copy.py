"""How far a terminal has followed its fleet's operator."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from datetime import datetime

from edge.fleet.messages import BUCKETS, Command, bucket_of
from edge.store.database import Database

Groups = tuple[str, ...]


def index_versions(database: Database) -> list[int]:
    known = dict(database.execute("SELECT bucket, version FROM fleet_indexes"))
    return [known.get(bucket, 0) for bucket in range(BUCKETS)]


def note_index(database: Database, bucket: int, version: int) -> None:
    database.execute("INSERT OR REPLACE INTO fleet_indexes VALUES (?, ?)", (bucket, version))


def wanted_in(database: Database, bucket: int) -> dict[str, int | None]:
    """By id. None is a tombstone."""
    return dict(database.execute("SELECT id, wanted FROM fleet_people WHERE bucket = ?", (bucket,)))


def want(database: Database, bucket: int, versions: Mapping[str, int | None]) -> None:
    database.executemany(
        "INSERT INTO fleet_people (bucket, id, wanted) VALUES (?, ?, ?) "
        "ON CONFLICT (bucket, id) DO UPDATE SET wanted = excluded.wanted, passed_over = NULL",
        [(bucket, person_id, version) for person_id, version in versions.items()],
    )


def forget(database: Database, bucket: int, ids: Iterable[str]) -> None:
    rows = [(bucket, person_id) for person_id in ids]
    database.executemany("DELETE FROM fleet_people WHERE bucket = ? AND id = ?", rows)


def waiting(database: Database, after: str, limit: int) -> dict[str, int]:
    return dict(
        database.execute(
            "SELECT id, wanted FROM fleet_people WHERE held < wanted AND id > ? "
            "ORDER BY id LIMIT ?",
            (after, limit),
        )
    )


def count_waiting(database: Database) -> int:
    query = "SELECT count(*) FROM fleet_people WHERE held < wanted"
    return int(database.execute(query).fetchone()[0])


def hold(database: Database, person_id: str, version: int, passed_over: Groups | None) -> bool:
    """False, and nothing changes, unless that version is news that the index vouches for."""
    changed = database.execute(
        "UPDATE fleet_people SET held = ?3, passed_over = ?4 "
        "WHERE bucket = ?1 AND id = ?2 AND held < ?3 AND wanted <= ?3",
        (bucket_of(person_id), person_id, version, passed_over and json.dumps(passed_over)),
    )
    return changed.rowcount > 0


def pass_over(database: Database, person_id: str, groups: Groups) -> None:
    database.execute(
        "UPDATE fleet_people SET passed_over = ? WHERE bucket = ? AND id = ?",
        (json.dumps(groups), bucket_of(person_id), person_id),
    )


def passed_over(database: Database) -> list[Groups]:
    rows = database.execute("SELECT DISTINCT passed_over FROM fleet_people")
    return [tuple(json.loads(groups)) for (groups,) in rows if groups]


def want_again(database: Database, groups: Groups) -> None:
    query = "UPDATE fleet_people SET held = -1, passed_over = NULL WHERE passed_over = ?"
    database.execute(query, (json.dumps(groups),))


def held_people(database: Database) -> list[tuple[str, str, str | None]]:
    """The id, name and stored terms of each."""
    return database.execute("SELECT id, name, terms FROM people WHERE from_fleet").fetchall()


def note_command(database: Database, command: Command) -> bool:
    """False if it has been heard before."""
    row = (command.id, command.action, command.issued.timestamp())
    added = database.execute("INSERT OR IGNORE INTO fleet_commands VALUES (?, ?, ?)", row)
    return added.rowcount > 0


def last_lockdown_s(database: Database, until: datetime) -> float:
    """When the newest was issued, as a Unix time. One dated after `until` does not count."""
    query = "SELECT max(issued) FROM fleet_commands WHERE action = 'lockdown' AND issued <= ?"
    return float(database.execute(query, (until.timestamp(),)).fetchone()[0] or 0)


def clear(database: Database) -> None:
    database.execute("DELETE FROM fleet_people")
    database.execute("DELETE FROM fleet_indexes")
