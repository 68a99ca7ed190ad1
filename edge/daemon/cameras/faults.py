"""The cameras' faults: each is reported when it begins and when it is over."""

from __future__ import annotations

import threading
from typing import Protocol

from edge.values import Band

MAX_CAUSES = 4


class Listener(Protocol):
    """Called from any thread."""

    def report_fault(self, reason: str, message: str) -> None: ...

    def clear_fault(self, reason: str) -> None:
        """Called once a fault that was reported is over."""

    def camera_opened(self, band: Band, identity: str) -> None:
        """Called before any of that camera's frames is used."""


class Faults:
    def __init__(self, listener: Listener) -> None:
        self._listener, self._lock = listener, threading.Lock()
        self._told: dict[str, set[str]] = {}

    def begin(self, reason: str, message: str) -> None:
        """A camera that was absent may come back in the wrong mode, so a new cause is told too."""
        with self._lock:
            told = self._told.setdefault(reason, set())
            if message not in told and len(told) < MAX_CAUSES:
                told.add(message)
                self._listener.report_fault(reason, message)

    def end(self, *reasons: str) -> None:
        with self._lock:
            for reason in reasons:
                if self._told.pop(reason, None):
                    self._listener.clear_fault(reason)

    def end_all(self) -> None:
        self.end(*self._told)
