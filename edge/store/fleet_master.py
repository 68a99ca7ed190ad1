"""The fleet, in its operator's store."""

from __future__ import annotations

import json
from dataclasses import dataclass

from edge.store.database import Database, revision


@dataclass(frozen=True)
class Member:
    id: str
    login: str
    public_key: bytes | None
    floors: list[int]


def members(database: Database) -> list[Member]:
    rows = database.execute("SELECT * FROM fleet_members ORDER BY id")
    return [Member(name, login, key, json.loads(floors)) for name, login, key, floors in rows]


def is_member(database: Database, name: str) -> bool:
    found = database.execute("SELECT 1 FROM fleet_members WHERE id = ?", (name,))
    return found.fetchone() is not None


def add_member(database: Database, member: Member) -> None:
    row = (member.id, member.login, member.public_key, json.dumps(member.floors))
    database.execute("INSERT INTO fleet_members VALUES (?, ?, ?, ?)", row)


def remove_member(database: Database, name: str) -> None:
    database.execute("DELETE FROM fleet_members WHERE id = ?", (name,))


def versions(database: Database) -> dict[str, int]:
    return dict(database.execute("SELECT id, version FROM people WHERE NOT from_fleet"))


def version_of(database: Database, person_id: str) -> int:
    query = "SELECT version FROM people WHERE id = ?"
    return int(database.execute(query, (person_id,)).fetchone()[0])


def tombstones(database: Database) -> dict[str, int]:
    return dict(database.execute("SELECT id, version FROM tombstones"))


def rules_version(database: Database) -> int:
    return int(database.execute("SELECT rules FROM revision").fetchone()[0])


def next_version(database: Database, above: int = 0) -> int:
    database.execute("UPDATE revision SET number = max(number, ?) + 1", (above,))
    return revision(database)


def renumber(database: Database, version: int, revoked: set[str]) -> None:
    """Makes everything as new as `version`, and adds those tombstones."""
    database.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, 0)", zip(revoked))
    for table, column in ("people", "version"), ("tombstones", "version"), ("revision", "rules"):
        database.execute(f"UPDATE {table} SET {column} = ?", (version,))
