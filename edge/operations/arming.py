"""Arming and disarming the modes."""

from __future__ import annotations

from collections.abc import Sequence

from edge.config import Config
from edge.operations.audit import audit
from edge.store import modes
from edge.store.database import open_database, transaction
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
    with open_database(config.terminal.state) as database, transaction(database):
        for mode in chosen:
            modes.disarm(database, mode)
        audit(database, config, "disarmed", modes=list(chosen))
        return modes.armed(database)


def note_camera(config: Config, band: Band, identity: str) -> list[Mode]:
    """A mode is armed for its own cameras only. Returns the modes that a new one disarmed."""
    with open_database(config.terminal.state) as database, transaction(database):
        if modes.replace_camera(database, band, identity) in (None, identity):
            return []
        affected = [mode for mode in modes.armed(database) if mode in ("both", band)]
        for mode in affected:
            modes.disarm(database, mode)
        if affected:
            audit(database, config, "disarmed", modes=affected, how="camera changed")
        return affected
