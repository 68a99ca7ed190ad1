"""Holding orders in memory from the moment that they are given, and saving them when it can."""

from __future__ import annotations

import math
import threading
import time
from dataclasses import dataclass
from typing import cast

from edge.config import Config
from edge.daemon.journal import Journal
from edge.daemon.worker import Worker
from edge.errors import StoreError
from edge.operations import latches
from edge.operations.arming import save_disarming
from edge.operations.audit import acting_as
from edge.operations.orders import Action, Order, unsaved_notice
from edge.operations.people import erase_in_steps
from edge.operations.rules import change_terms
from edge.store import people
from edge.store.database import Database, open_database, transaction
from edge.values import Latch, Mode

SAVE_EVERY_S = 0.5


@dataclass
class _Given:
    by: str
    saved_s: float = math.inf


class Orders(Worker):
    def __init__(self, journal: Journal) -> None:
        super().__init__("orders")
        self._journal, self._saving = journal, threading.Lock()
        self._given: dict[Order, _Given] = {}

    def hold(self, order: Order, by: str) -> None:
        self._given[order] = _Given(by)

    def missing_at(self, read_s: float, action: Action) -> set[str]:
        """The targets of those that a copy of the store, read at that time, may lack."""
        held = self._given.copy().items()
        return {each.target for each, it in held if each.action == action and it.saved_s >= read_s}

    def lift(self, latch: Latch, by: str) -> bool:
        """Returns whether it was in force. Raises if it is stored, and cannot be changed."""
        config = self._journal.config
        with self._saving, open_database(config.terminal.state) as database:
            if is_stored := latch in latches.in_force(database):
                with transaction(database):
                    latches.switch(database, config, latch, on=False)
            given = self._given.pop(Order("latch", latch), None)
        if not is_stored and given and given.saved_s == math.inf:
            self._journal.record("audit", reason=f"{latch}_lifted", by=by)
            return True
        return is_stored

    def save(self) -> None:
        """Raises if any is left unsaved."""
        config = self._journal.config
        with self._saving:
            unsaved = {
                each: it for each, it in self._given.copy().items() if it.saved_s == math.inf
            }
            try:
                for order, given in unsaved.items():
                    with acting_as(given.by), open_database(config.terminal.state) as database:
                        _carry_out(database, config, order)
                    given.saved_s = time.monotonic()
            except StoreError as error:
                raise StoreError(f"{unsaved_notice(unsaved)} The cause: {error}") from error

    def failed(self, message: str) -> None:
        self._journal.report_fault("unsaved", message)

    def work(self) -> None:
        while True:
            stopping = self.stopping.wait(SAVE_EVERY_S)
            self.save()
            self.recovered()
            self._journal.clear_fault("unsaved")
            if stopping:
                return


def _carry_out(database: Database, config: Config, order: Order) -> None:
    if order.action == "erasure":
        for person in people.find(database, order.target):
            erase_in_steps(database, config, person)
        return
    with transaction(database):
        if order.action == "latch":
            latches.switch(database, config, cast(Latch, order.target), on=True)
        elif order.action == "disarming":
            save_disarming(database, config, [cast(Mode, order.target)])
        else:
            for person in people.find(database, order.target):
                change_terms(database, config, person, {"suspended": True})
