"""States that stop every entry until they are lifted, and that outlive a restart."""

from __future__ import annotations

from edge.config import Config
from edge.operations.audit import audit
from edge.store import settings
from edge.store.database import Database, now, open_database, transaction
from edge.values import LATCHES, Latch


def in_force(database: Database) -> frozenset[Latch]:
    return frozenset(latch for latch in LATCHES if settings.read(database, latch))


def switch(database: Database, config: Config, latch: Latch, on: bool) -> bool:
    """Call it in a transaction. Returns whether anything changed."""
    if (latch in in_force(database)) == on:
        return False
    settings.write(database, latch, now() if on else None)
    audit(database, config, f"{latch}_{'set' if on else 'lifted'}")
    return True


def set_latch(config: Config, latch: Latch, on: bool) -> bool:
    with open_database(config.terminal.state) as database, transaction(database):
        return switch(database, config, latch, on)
