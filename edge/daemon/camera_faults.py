"""The cameras' faults: each is reported once when it begins, and once when it is over."""

from __future__ import annotations

import threading
from typing import Protocol

from edge.values import Band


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
        self._active: set[str] = set()

    def begin(self, reason: str, message: str) -> None:
        with self._lock:
            if reason not in self._active:
                self._active.add(reason)
                self._listener.report_fault(reason, message)

    def end(self, *reasons: str) -> None:
        with self._lock:
            for reason in reasons:
                if reason in self._active:
                    self._active.remove(reason)
                    self._listener.clear_fault(reason)
