"""Purging by the rules of retention, and wiping after any erasure."""

from __future__ import annotations

import logging
import time
from contextlib import suppress

from edge.daemon.worker import Worker
from edge.operations.audit import acting_as
from edge.operations.backup.restore import drop_unfinished
from edge.operations.retention import has_rules, purge
from edge.operations.running import Running
from edge.store import wipe
from edge.store.database import Database, open_database

log = logging.getLogger(__name__)

POLL_S = 1.0
PURGE_EVERY_S = 600.0
# A board needs a moment after it starts to get the time.
LATE_AFTER_S = 1500.0


class _StoppedError(Exception):
    """What is left is done at the next start."""


class Purger(Worker):
    def __init__(self, terminal: Running) -> None:
        super().__init__("purge")
        self._terminal, self._on_time_s = terminal, time.monotonic()
        self._next_purge_s = 0.0

    def failed(self, message: str) -> None:
        self._terminal.report_fault("retention", message)

    def work(self) -> None:
        state = self._terminal.config.terminal.state
        drop_unfinished(state)
        with suppress(_StoppedError), open_database(state) as database, acting_as("retention"):
            while not self.stopping.is_set():
                purged_events = time.monotonic() >= self._next_purge_s and self._purge(database)
                if purged_events or wipe.is_owed(database):
                    wipe.wipe(database, "What was erased is", self._pause)
                self.recovered()
                self._terminal.clear_fault("retention")
                self.stopping.wait(POLL_S)

    def _purge(self, database: Database) -> int:
        config = self._terminal.config
        done = purge(database, config, pause=self._pause)
        self._next_purge_s = time.monotonic() + PURGE_EVERY_S
        if done.people or done.events:
            log.info("Retention erased %d people and %d events.", len(done.people), done.events)
        if not (done.late and has_rules(database, config)):
            self._on_time_s = time.monotonic()
            self._terminal.clear_fault("retention_late")
        elif time.monotonic() - self._on_time_s >= LATE_AFTER_S:
            self._terminal.report_fault("retention_late", done.late)
        return done.events

    def _pause(self) -> None:
        if self.stopping.is_set():
            raise _StoppedError
        self._terminal.give_way()
