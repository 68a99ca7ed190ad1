"""Running the console's heavy jobs, one at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from contextvars import copy_context
from typing import Any

from edge.config import Config
from edge.daemon.apart import Apart
from edge.daemon.worker import describe
from edge.errors import InputError
from edge.operations.history import Search, search_events
from edge.web.jobs import Job, Outcome

_FORGOTTEN = Outcome(
    "The job is over. Its result is not kept, since someone was erased. Look under People.", True
)


class JobRunner:
    """See `Jobs`."""

    def __init__(self, config: Config) -> None:
        self._config, self._starting = config, threading.Lock()
        self._apart: Apart[Any] | None = None
        self.latest: Job | None = None
        self._erased_before = ""

    def start(self, task: Callable[..., Outcome], *arguments: object, then: ExitStack) -> Job:
        from edge.web.tasks import Tasks

        with self._starting, then:
            if self.latest and self.latest.outcome is None:
                raise InputError("Another enrolment or import is running. Wait for it to end.")
            job, self._erased_before = Job(), self._last_erasure()
            apart = self._apart = Apart(Tasks, self._config, job.note)
            self.latest, cleanup = job, then.pop_all()

        def run() -> None:
            try:
                with cleanup, closing(apart):
                    outcome = apart.call(task, *arguments)
            except Exception as error:
                outcome = Outcome(describe(error), failed=True)
            job.outcome = outcome

        threading.Thread(target=copy_context().run, args=[run], name="job", daemon=True).start()
        return job

    def forget_erased(self) -> None:
        with self._starting:
            job = self.latest
            if job and job.outcome and self._last_erasure() not in ("", self._erased_before):
                job.outcome = _FORGOTTEN

    def _last_erasure(self) -> str:
        """From the log, since the command line and the fleet erase people too."""
        found = search_events(self._config, Search(reason="person_removed"), limit=1).events
        return found[0].time if found else ""

    def close(self) -> None:
        if self._apart:
            self._apart.close()
