"""The door's own thread, so that a pulse ends on time whatever recognition is doing."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from edge.config.door import DoorConfig
from edge.daemon.worker import Worker
from edge.errors import DoorError
from firmware_bridge.errors import RelayError
from firmware_bridge.lcus import LcusRelay

# An unlock that could not be sent at once is dropped: someone else may be at the door by then.
STALE_AFTER_S = 0.5
TICK_S = 0.05


@dataclass(frozen=True)
class _Request:
    made_s: float
    sent: Future[bool]


class Door(Worker):
    def __init__(self, config: DoorConfig, report_fault: Callable[[str, str], None]) -> None:
        super().__init__("door")
        self._relay = LcusRelay(str(config.port), config.channel)
        self._unlock_s, self._report_fault = config.unlock_s, report_fault
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        # Due at once: a crash may have left the relay on.
        self._relock_at_s: float | None = 0.0
        self._relock_if_due()

    def unlock(self) -> Future[bool]:
        """Does not wait. The result says whether "on" was really sent."""
        request = _Request(time.monotonic(), Future())
        self._requests.put(request)
        return request.sent

    def finish_pulse(self) -> None:
        deadline_s = time.monotonic() + self._unlock_s + 2 * STALE_AFTER_S
        # One tick first, for a request that the thread has taken and not yet acted on.
        time.sleep(TICK_S)
        while time.monotonic() < deadline_s and not (
            self._requests.empty() and self._relock_at_s is None
        ):
            time.sleep(TICK_S)

    def close(self) -> None:
        """Cuts short any pulse: this board cannot end it once we are gone."""
        try:
            self.stop(2.0)
        finally:
            self._lock_for_good()

    def _lock_for_good(self) -> None:
        try:
            if self._relock_at_s is not None:
                self._switch(on=False)
        except DoorError as error:
            self._report_fault("relay", f"{error} The door may still be unlocked.")
        self._relay.close()

    def failed(self, message: str) -> None:
        self._report_fault("relay", message)

    def work(self) -> None:
        while not self.stopping.is_set():
            self._relock_if_due()
            self.recovered()
            try:
                self._serve(self._requests.get(timeout=TICK_S))
            except queue.Empty:
                continue

    def _serve(self, request: _Request) -> None:
        sent = False
        try:
            if time.monotonic() - request.made_s <= STALE_AFTER_S:
                # If the write fails half-way, the relay's state is unknown and "off" is owed.
                self._relock_at_s = 0.0
                self._switch(on=True)
                self._relock_at_s, sent = time.monotonic() + self._unlock_s, True
        finally:
            request.sent.set_result(sent)

    def _relock_if_due(self) -> None:
        if self._relock_at_s is not None and time.monotonic() >= self._relock_at_s:
            self._switch(on=False)
            self._relock_at_s = None

    def _switch(self, on: bool) -> None:
        try:
            self._relay.switch(on)
        except RelayError as error:
            raise DoorError(str(error)) from error
