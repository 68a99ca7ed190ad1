"""Sharing the database with a running terminal."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from edge.store.database import Database, transaction

MAX_REST_S = 0.1


@contextmanager
def turn(database: Database, rest: bool = True) -> Iterator[None]:
    """SQLite has no queue, so the daemon gets to write only in the rests between our writes."""
    started_s, changes = time.monotonic(), database.total_changes
    with transaction(database):
        yield
    if rest and database.total_changes != changes:
        time.sleep(min(time.monotonic() - started_s, MAX_REST_S))
