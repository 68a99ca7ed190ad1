"""Writing events and faults on a thread of their own, so that no decision waits for the disk."""

from __future__ import annotations

import concurrent.futures
import itertools
import logging
import queue
import threading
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

# While the disk refuses them, and as many again while it does not answer. The rest are counted.
MAX_UNSAVED = 10_000
# A disk with a little room takes some, and a try that fails costs little.
BATCH = 200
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
        self._incoming: queue.Queue[tuple[Event, Future[Details] | None]] = queue.Queue(MAX_UNSAVED)
        self._unsaved: deque[tuple[int, Event]] = deque(maxlen=MAX_UNSAVED)
        self._numbers, self._dropped, self._counting = itertools.count(1), 0, threading.Lock()

    def record(
        self,
        kind: EventType,
        person: Person | None = None,
        done: Future[Details] | None = None,
        **details: Unpack[Details],
    ) -> None:
        """The event waits for what the door has `done`, and so tells what really happened."""
        try:
            self._incoming.put_nowait((self._event(kind, details, person), done))
        except queue.Full:
            self._count_dropped(1)

    def report_fault(self, reason: str, message: str) -> None:
        if self.faults.get(reason) != message:
            self.faults[reason] = message
            log.error("%s", message)
            self.record("fault", reason=reason, message=message)

    def clear_fault(self, reason: str) -> None:
        if self.faults.pop(reason, None):
            log.info("The fault %s is over.", reason)
            self.record("recovery", reason=reason)

    def refused(self, after: int, limit: int) -> dict[int, Event]:
        """The oldest of those that the disk refuses, by a number of their own. For any thread."""
        waiting = self._unsaved.copy() if "log" in self.faults else ()
        return dict(itertools.islice((each for each in waiting if each[0] > after), limit))

    def stop(self, timeout_s: float) -> None:
        super().stop(timeout_s)
        if lost := self._dropped + len(self._unsaved) + self._incoming.qsize():
            log.error("%d events could not be saved, and are lost to the log.", lost)

    def failed(self, message: str) -> None:
        self.report_fault("log", f"{message} Events wait in memory.")

    def work(self) -> None:
        # First, so that events are still shown while the database fails, and so that one which
        # was opened only to be read is not kept.
        self._collect()
        while not (self._unsaved or self.stopping.is_set()):
            self._collect()
        with open_database(self.config.terminal.state) as database:
            while self._unsaved or not (self.stopping.is_set() and self._incoming.empty()):
                if self._unsaved:
                    batch, dropped = [*itertools.islice(self._unsaved, BATCH)], self._dropped
                    with transaction(database):
                        for event in (*self._note_of(dropped), *(each for _, each in batch)):
                            events.append(database, event, self.config.mqtt is not None)
                    for _ in batch:
                        self._unsaved.popleft()
                    self._count_dropped(-dropped)
                if not self._unsaved:
                    self.recovered()
                    self.clear_fault("log")
                self._collect()

    def _event(self, kind: EventType, details: Details, person: Person | None = None) -> Event:
        source: Details = {
            "terminal": self.config.terminal.id,
            "replayed": self._replayed,
            "clock_trusted": self.clock_is_trusted,
        }
        return Event(kind, details | source, person)

    def _count_dropped(self, more: int) -> None:
        """It is shown as a fault with no event, which would only push out another."""
        with self._counting:
            self._dropped += more
            if self._dropped:
                self.faults["events_dropped"] = _dropped_notice(self._dropped)
            else:
                self.faults.pop("events_dropped", None)

    def _note_of(self, dropped: int) -> list[Event]:
        said: Details = {"reason": "events_dropped", "message": _dropped_notice(dropped)}
        return [self._event("fault", said | {"count": dropped})] if dropped else []

    def _collect(self) -> None:
        """Takes all that is waiting, or waits one tick for the next event."""
        while True:
            try:
                event, done = self._incoming.get(block=not self._unsaved, timeout=TICK_S)
            except queue.Empty:
                return
            if done and concurrent.futures.wait([done], DOOR_ANSWER_S).done:
                event = replace(event, details=event.details | done.result())
            if len(self._unsaved) == self._unsaved.maxlen:
                self._count_dropped(1)
            self._unsaved.append((next(self._numbers), event))
            self._on_event(event)


def _dropped_notice(count: int) -> str:
    return f"{count:,} events were dropped while the disk took none. Free it, or replace it."
