"""Reading the event log."""

from __future__ import annotations

from collections.abc import Iterator

from edge.config import Config
from edge.store import events
from edge.store.database import open_database


def read_events(config: Config, last: int | None = None) -> Iterator[events.Event]:
    with open_database(config.terminal.state) as database:
        yield from events.read(database, last)
