"""Which modes may unlock the door, and how each came to (safety rule 5)."""

from __future__ import annotations

from edge.store.database import Database, now
from edge.values import Band, Mode


def armed(database: Database) -> dict[Mode, str]:
    return dict(database.execute("SELECT mode, how FROM armed_modes"))


def arm(database: Database, mode: Mode, how: str) -> None:
    database.execute("INSERT OR REPLACE INTO armed_modes VALUES (?, ?, ?)", (mode, how, now()))


def disarm(database: Database, mode: Mode) -> None:
    database.execute("DELETE FROM armed_modes WHERE mode = ?", (mode,))


def camera(database: Database, band: Band) -> str | None:
    """The band's last camera, if it had one."""
    last = database.execute("SELECT identity FROM cameras WHERE band = ?", (band,)).fetchone()
    return str(last[0]) if last else None


def note_camera(database: Database, band: Band, identity: str) -> None:
    database.execute("INSERT OR REPLACE INTO cameras VALUES (?, ?)", (band, identity))
