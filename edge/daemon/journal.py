"""Writing events and faults on a thread of their own, so that no decision waits for the disk."""

from __future__ import annotations

import concurrent.futures
import logging
import queue
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

from typing_extensions import Unpack

from edge.config import Config
from edge.daemon.worker import Worker
from edge.store import events
from edge.store.database import open_database, transaction
from edge.store.details import Details
from edge.store.events import Event, EventType
from edge.values import Person

log = logging.getLogger(__name__)

# While the disk refuses them. Past this the oldest are dropped.
MAX_UNSAVED = 10_000
# Longer than the door takes to send an unlock or to give up on it.
DOOR_ANSWER_S = 1.5
TICK_S = 0.1


class Journal(Worker):
    def __init__(self, config: Config, on_event: Callable[[Event], None], replayed: bool) -> None:
        super().__init__("journal")
        self.config, self._on_event, self._replayed = config, on_event, replayed
        self.clock_is_trusted = False
        self.faults: dict[str, str] = {}
        """The message of each that is not over, by its reason."""
        self._incoming: queue.SimpleQueue[tuple[Event, Future[Details] | None]] = (
            queue.SimpleQueue()
        )
        self._unsaved: deque[Event] = deque(maxlen=MAX_UNSAVED)

    def record(
        self,
        kind: EventType,
        person: Person | None = None,
        done: Future[Details] | None = None,
        **details: Unpack[Details],
    ) -> None:
        """The event waits for what the door has `done`, and so tells what really happened."""
        source: Details = {
            "terminal": self.config.terminal.id,
            "replayed": self._replayed,
            "clock_trusted": self.clock_is_trusted,
        }
        self._incoming.put((Event(kind, details | source, person), done))

    def report_fault(self, reason: str, message: str) -> None:
        if self.faults.get(reason) != message:
            self.faults[reason] = message
            log.error("%s", message)
            self.record("fault", reason=reason, message=message)

    def clear_fault(self, reason: str) -> None:
        if self.faults.pop(reason, None):
            log.info("The fault %s is over.", reason)
            self.record("recovery", reason=reason)

    def failed(self, message: str) -> None:
        self.report_fault("log", f"{message} Events wait in memory.")

    def work(self) -> None:
        # Before opening the database too, so that events are still shown while it fails.
        self._collect()
        with open_database(self.config.terminal.state) as database:
            while self._unsaved or not (self.stopping.is_set() and self._incoming.empty()):
                if self._unsaved:
                    with transaction(database):
                        for event in self._unsaved:
                            events.append(database, event, self.config.mqtt is not None)
                    self._unsaved.clear()
                    self.recovered()
                    self.clear_fault("log")
                self._collect()

    def _collect(self) -> None:
        """Takes all that is waiting, or waits one tick for the next event."""
        while True:
            try:
                event, done = self._incoming.get(block=not self._unsaved, timeout=TICK_S)
            except queue.Empty:
                return
            if done and concurrent.futures.wait([done], DOOR_ANSWER_S).done:
                event = replace(event, details=event.details | done.result())
            self._unsaved.append(event)
            self._on_event(event)
