"""Arming and disarming the modes."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from edge.config import Config
from edge.operations.audit import audit
from edge.operations.orders import Order, even_if_unsaved
from edge.store import modes
from edge.store.database import Database, open_database, transaction
from edge.values import MODES, Band, Mode


def arm_by_force(config: Config, chosen: Sequence[Mode] = MODES) -> dict[Mode, str]:
    """Returns every armed mode, and how it was armed."""
    with open_database(config.terminal.state) as database, transaction(database):
        for mode in chosen:
            modes.arm(database, mode, "forced")
        audit(database, config, "armed", modes=list(chosen), how="forced")
        return modes.armed(database)


def disarm(config: Config, chosen: Sequence[Mode] = MODES) -> dict[Mode, str]:
    """Returns the modes that are still armed."""
    with (
        even_if_unsaved(config, *(Order("disarming", mode) for mode in chosen)),
        open_database(config.terminal.state) as database,
        transaction(database),
    ):
        save_disarming(database, config, chosen)
        return modes.armed(database)


def save_disarming(database: Database, config: Config, chosen: Sequence[Mode]) -> None:
    """Call it in a transaction."""
    for mode in chosen:
        modes.disarm(database, mode)
    audit(database, config, "disarmed", modes=list(chosen))


def note_camera(config: Config, band: Band, identity: str) -> list[Mode]:
    """A mode is armed for its own cameras only. Returns the modes that a new one disarmed."""
    with open_database(config.terminal.state) as database:
        last = modes.camera(database, band)
        if last not in (None, identity):
            return _replace_camera(database, config, band, identity)
        # A full or read-only disk must not keep a camera shut that disarms nothing.
        if last is None:
            with suppress(sqlite3.OperationalError):
                modes.note_camera(database, band, identity)
        return []


def _replace_camera(database: Database, config: Config, band: Band, identity: str) -> list[Mode]:
    with transaction(database):
        modes.note_camera(database, band, identity)
        affected = [mode for mode in modes.armed(database) if mode in ("both", band)]
        for mode in affected:
            modes.disarm(database, mode)
        if affected:
            audit(database, config, "disarmed", modes=affected, how="camera changed")
        return affected
