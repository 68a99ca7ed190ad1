"""Small things that a store has one of."""

from __future__ import annotations

from typing import Literal

from edge.store.database import Database
from edge.values import Latch

Name = (
    Latch
    | Literal[
        "rules",
        "clock_word",
        "fleet_key",
        "fleet_operator",
        "fleet_rules",
        "retention_clock",
        "backup",
    ]
)


def read(database: Database, name: Name) -> str | None:
    row = database.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def write(database: Database, name: Name, value: str | None) -> None:
    if value is None:
        database.execute("DELETE FROM settings WHERE name = ?", (name,))
    else:
        database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))
