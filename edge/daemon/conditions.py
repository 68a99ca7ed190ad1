"""The rules, the latches and the clock's standing, kept fresh from the store."""

from __future__ import annotations

import sqlite3
import threading
import time
from dataclasses import replace

from edge.daemon.journal import Journal
from edge.daemon.roster import MAX_AGE_S, POLL_S
from edge.daemon.worker import Worker
from edge.errors import StoreError
from edge.operations import clock, latches
from edge.operations.admission import Conditions
from edge.operations.audit import acting_as
from edge.store import terms
from edge.store.database import Database, open_database, transaction
from edge.values import Latch

CLOCK_EVERY_S = 1.0

_NO_CLOCK = (
    "Nothing vouches for the time, so people with hours or dates are denied. Connect NTP, fit a "
    "battery clock, or check the time and run `nightgate clock trust`."
)


class ConditionsKeeper(Worker):
    def __init__(self, journal: Journal) -> None:
        super().__init__("conditions")
        self._journal, self._next_clock_s = journal, 0.0
        self._unsaved: dict[Latch, str] = {}
        self._saving = threading.Lock()
        self.clock_source: clock.Source | None = None
        with open_database(journal.config.terminal.state) as database:
            self._read(database)

    @property
    def latest(self) -> Conditions:
        # In this order, since a latch is in the stored ones before it leaves the unsaved.
        unsaved = frozenset(self._unsaved.copy())
        return replace(self._stored, latches=self._stored.latches | unsaved)

    def current(self) -> Conditions:
        if time.monotonic() - self._read_s > MAX_AGE_S:
            raise StoreError("The rules of access cannot be read.")
        return self.latest

    def latch(self, latch: Latch, by: str) -> None:
        """In force at once, whatever the disk does. It is saved as soon as it can be."""
        self._unsaved[latch] = by

    def lift(self, latch: Latch) -> bool:
        """Returns whether it was in force. Raises if the change cannot be saved."""
        with self._saving, open_database(self._journal.config.terminal.state) as database:
            with transaction(database):
                was_saved = latches.switch(database, self._journal.config, latch, on=False)
            was_unsaved = self._unsaved.pop(latch, None) is not None
            self._read(database)
        self._journal.clear_fault("unsaved")
        return was_saved or was_unsaved

    def failed(self, message: str) -> None:
        self._journal.report_fault("rules", message)

    def work(self) -> None:
        with open_database(self._journal.config.terminal.state) as database:
            while True:
                stopping = self.stopping.wait(POLL_S)
                with self._saving:
                    self._read(database)
                    self._save_latches(database)
                self.recovered()
                self._journal.clear_fault("rules")
                if stopping:
                    return

    def _read(self, database: Database) -> None:
        read_s = time.monotonic()
        if read_s >= self._next_clock_s:
            self._next_clock_s = read_s + CLOCK_EVERY_S
            self._check_clock(database)
        is_trusted = self._journal.clock_is_trusted = self.clock_source is not None
        self._stored = Conditions(terms.rules(database), latches.in_force(database), is_trusted)
        self._read_s = read_s

    def _check_clock(self, database: Database) -> None:
        self._journal.config.clock.follow_system()
        source = clock.trusted_by(database, self._journal.config)
        if source == "ntp" != self.clock_source:
            clock.remember_ntp(database)
        self.clock_source = source
        if source is None and terms.any_limited_in_time(database):
            self._journal.report_fault("clock", _NO_CLOCK)
        else:
            self._journal.clear_fault("clock")

    def _save_latches(self, database: Database) -> None:
        for latch, by in self._unsaved.copy().items():
            try:
                with acting_as(by), transaction(database):
                    latches.switch(database, self._journal.config, latch, on=True)
            except sqlite3.Error as error:
                message = f"The {latch} holds, but is not saved ({error}): a restart would lift it."
                self._journal.report_fault("unsaved", message)
                return
            self._read(database)
            del self._unsaved[latch]
            self._journal.clear_fault("unsaved")
