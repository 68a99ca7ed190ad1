"""The rules, the latches and the clock's standing, kept fresh from the store."""

from __future__ import annotations

import threading
import time
from dataclasses import replace

from edge.daemon.journal import Journal
from edge.daemon.orders import Orders
from edge.daemon.roster import MAX_AGE_S, POLL_S
from edge.daemon.worker import Worker
from edge.errors import StoreError
from edge.operations import clock, latches
from edge.operations.admission import Conditions
from edge.operations.audit import actor
from edge.operations.orders import Order
from edge.store import terms
from edge.store.database import Database, open_database
from edge.store.lock import why_unwritable
from edge.values import LATCHES, Latch

CHECK_EVERY_S = 1.0

_NO_CLOCK = (
    "Nothing vouches for the time, so people with hours or dates are denied. Connect NTP, fit a "
    "battery clock, or check the time and run `nightgate clock trust`."
)


class ConditionsKeeper(Worker):
    def __init__(self, journal: Journal, orders: Orders) -> None:
        super().__init__("conditions")
        self._journal, self._orders, self._next_check_s = journal, orders, 0.0
        self._reading = threading.Lock()
        self.clock_source: clock.Source | None = None
        self._read_now()

    def start(self) -> None:
        # Loading the people may have taken longer than the first reading stays fresh.
        self._read_now()
        super().start()

    @property
    def latest(self) -> Conditions:
        # In this order, since the time is noted after what was read then.
        held = self._orders.missing_at(self._read_s, "latch")
        stored = self._stored
        return replace(stored, latches=stored.latches | {each for each in LATCHES if each in held})

    def current(self) -> Conditions:
        if time.monotonic() - self._read_s > MAX_AGE_S:
            raise StoreError("The rules of access cannot be read.")
        return self.latest

    def latch(self, latch: Latch, by: str) -> None:
        """In force at once, whatever the disk does. It is saved as soon as it can be."""
        self._orders.hold(Order("latch", latch), by)

    def lift(self, latch: Latch) -> bool:
        """Returns, once it is lifted here too, whether it was in force."""
        was_in_force = self._orders.lift(latch, actor())
        self._read_now()
        return was_in_force

    def failed(self, message: str) -> None:
        self._journal.report_fault("rules", message)

    def work(self) -> None:
        with open_database(self._journal.config.terminal.state) as database:
            while not self.stopping.is_set():
                self._read(database)
                self.recovered()
                self._journal.clear_fault("rules")
                self.stopping.wait(POLL_S)

    def _read_now(self) -> None:
        with open_database(self._journal.config.terminal.state) as database:
            self._read(database)

    def _read(self, database: Database) -> None:
        with self._reading:
            read_s = time.monotonic()
            if read_s >= self._next_check_s:
                self._next_check_s = read_s + CHECK_EVERY_S
                self._check_clock(database)
                self._check_disk()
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

    def _check_disk(self) -> None:
        state = self._journal.config.terminal.state
        if why := why_unwritable(state):
            message = f"Cannot write in {state}: {why}. The door works. Free or replace the disk."
            self._journal.report_fault("disk", message)
        else:
            self._journal.clear_fault("disk")
