"""The console's users."""

from __future__ import annotations

from edge.store.database import Database


def hashes(database: Database) -> dict[str, str]:
    return dict(database.execute("SELECT name, password FROM console_users ORDER BY name"))


def save(database: Database, name: str, hashed: str) -> None:
    database.execute("INSERT OR REPLACE INTO console_users VALUES (?, ?)", (name, hashed))


def remove(database: Database, name: str) -> bool:
    return database.execute("DELETE FROM console_users WHERE name = ?", (name,)).rowcount > 0
