"""A worker whose first try at a device can be waited for."""

from __future__ import annotations

import threading

from edge.daemon.worker import Worker


class Device(Worker):
    def __init__(self, name: str, patient: bool) -> None:
        super().__init__(name)
        self.tried = threading.Event()
        self.refusal: Exception | None = None
        """Unless it is patient: what went wrong in the first try, after which it has stopped."""
        self._patient = patient

    def gives_up(self, error: Exception) -> bool:
        if self._patient or self.tried.is_set():
            return False
        self.refusal = error
        self.stopping.set()
        self.tried.set()
        return True
