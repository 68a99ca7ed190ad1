"""A background thread that does one job until it is told to stop."""

from __future__ import annotations

import logging
import threading
from abc import ABC, abstractmethod

from edge.errors import NightgateError

log = logging.getLogger(__name__)

RETRY_S = 1.0


class Worker(ABC):
    """Whatever goes wrong in the job is reported once, and the job is started again."""

    def __init__(self, name: str) -> None:
        self.stopping = threading.Event()
        self._last_error: str | None = None
        # A daemon thread, so that a device that hangs cannot keep the process alive.
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    @abstractmethod
    def work(self) -> None:
        """Returns when `stopping` is set, or when there is nothing more to do."""

    def failed(self, message: str) -> None:
        """Called for each new kind of failure."""
        log.error("%s", message)

    def recovered(self) -> None:
        """`work` calls this when all is well, so that the next failure is reported again."""
        self._last_error = None

    def start(self) -> None:
        self._thread.start()

    def stop(self, timeout_s: float) -> None:
        self.stopping.set()
        self._thread.join(timeout_s)

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def _run(self) -> None:
        while True:
            try:
                self.work()
                return
            except Exception as error:
                message = describe(error)
                if message != self._last_error:
                    self._last_error = message
                    self.failed(message)
            if self.stopping.wait(RETRY_S):
                return


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, NightgateError) else f"Unexpected {error!r}"
