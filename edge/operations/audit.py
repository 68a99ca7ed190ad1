"""The record of what operators did."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from typing_extensions import Unpack

from edge.config import Config
from edge.operations.clock import trusted_by
from edge.store import events
from edge.store.database import Database
from edge.store.details import Details
from edge.values import Person

_actor: ContextVar[str | None] = ContextVar("actor", default=None)


@contextmanager
def acting_as(who: str) -> Iterator[None]:
    """For a front end that knows better than the system who is acting."""
    token = _actor.set(who)
    try:
        yield
    finally:
        _actor.reset(token)


def actor() -> str:
    user = os.environ.get("SUDO_USER") or os.environ.get("USER") or os.getuid()
    return _actor.get() or f"user {user}"


def audit(
    database: Database,
    config: Config,
    action: str,
    person: Person | None = None,
    **details: Unpack[Details],
) -> None:
    """Call it inside the action's transaction, so that nothing is done and left unlogged."""
    is_trusted = trusted_by(database, config) is not None
    source: Details = {"terminal": config.terminal.id, "by": actor(), "clock_trusted": is_trusted}
    event = events.Event("audit", {**source, "reason": action, **details}, person)
    events.append(database, event, to_send=config.mqtt is not None)
