"""The record of what operators did."""

from __future__ import annotations

from edge.config import Config
from edge.store import events
from edge.store.database import Database
from edge.values import Person


def audit(
    database: Database, config: Config, action: str, person: Person | None = None, **details: object
) -> None:
    """Call it inside the action's transaction, so that nothing is done and left unlogged."""
    event = events.Event(
        "audit", {"terminal": config.terminal.id, "reason": action, **details}, person
    )
    events.append(database, event, to_send=config.mqtt is not None)
