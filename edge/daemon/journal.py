"""Writing events on a thread of their own, so that no decision waits for the disk."""

from __future__ import annotations

import concurrent.futures
import queue
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

from edge.config import Config
from edge.daemon.worker import Worker
from edge.store import events
from edge.store.database import open_database, transaction
from edge.store.events import Event

# While the disk refuses them. Past this the oldest are dropped.
MAX_UNSAVED = 10_000
# Longer than the door takes to send an unlock or to give up on it.
DOOR_ANSWER_S = 1.5
TICK_S = 0.1


class Journal(Worker):
    def __init__(self, config: Config, on_event: Callable[[Event], None]) -> None:
        super().__init__("journal")
        self._config, self._on_event = config, on_event
        self._incoming: queue.SimpleQueue[tuple[Event, Future[bool] | None]] = queue.SimpleQueue()
        self._unsaved: deque[Event] = deque(maxlen=MAX_UNSAVED)

    def record(self, event: Event, unlocked: Future[bool] | None = None) -> None:
        """If `unlocked` is given, the event waits for it, and so tells what really happened."""
        self._incoming.put((event, unlocked))

    def work(self) -> None:
        # Before opening the database too, so that events are still shown while it fails.
        self._collect()
        with open_database(self._config.terminal.state) as database:
            while self._unsaved or not (self.stopping.is_set() and self._incoming.empty()):
                if self._unsaved:
                    with transaction(database):
                        for event in self._unsaved:
                            events.append(database, event, self._config.mqtt is not None)
                    self._unsaved.clear()
                    self.recovered()
                self._collect()

    def _collect(self) -> None:
        """Takes all that is waiting, or waits one tick for the next event."""
        while True:
            try:
                event, unlocked = self._incoming.get(block=not self._unsaved, timeout=TICK_S)
            except queue.Empty:
                return
            if unlocked:
                answered = concurrent.futures.wait([unlocked], DOOR_ANSWER_S).done
                sent = bool(answered) and unlocked.result()
                event = replace(event, details={**event.details, "unlocked": sent})
            self._unsaved.append(event)
            self._on_event(event)
