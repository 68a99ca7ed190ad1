"""Who is enrolled and which modes are armed, kept fresh from the store."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from edge.config import Config
from edge.daemon.worker import Worker
from edge.errors import StoreError
from edge.operations.site import load_site
from edge.pipeline import Pipeline, Site
from edge.store import modes
from edge.store.database import Database, open_database, revision
from edge.values import Mode

POLL_S = 0.1
# An older copy may still hold someone who has been removed, so it is not decided on.
MAX_AGE_S = 1.0


@dataclass(frozen=True)
class Snapshot:
    site: Site
    revision: int
    armed: dict[Mode, str]
    read_s: float


class Roster(Worker):
    def __init__(
        self, config: Config, pipeline: Pipeline, report_fault: Callable[[str, str], None]
    ) -> None:
        super().__init__("roster")
        self._config, self._pipeline, self._report_fault = config, pipeline, report_fault
        with open_database(config.terminal.state) as database:
            # The second read is quick, and so fresh however long the first took.
            self.latest = self._read(database, self._read(database, None))

    def current(self) -> Snapshot:
        snapshot = self.latest
        if time.monotonic() - snapshot.read_s > MAX_AGE_S:
            raise StoreError("The list of people is being reloaded, or cannot be read.")
        return snapshot

    def wait_for_next_read(self) -> None:
        asked_s = time.monotonic()
        while self.latest.read_s < asked_s and not self.stopping.wait(POLL_S):
            pass

    def failed(self, message: str) -> None:
        self._report_fault("store", message)

    def work(self) -> None:
        with open_database(self._config.terminal.state) as database:
            while not self.stopping.is_set():
                self.latest = self._read(database, self.latest)
                self.recovered()
                self.stopping.wait(POLL_S)

    def _read(self, database: Database, last: Snapshot | None) -> Snapshot:
        read_s, number = time.monotonic(), revision(database)
        if last and last.revision == number:
            site = last.site
        else:
            site = load_site(database, self._config, self._pipeline)
        return Snapshot(site, number, modes.armed(database), read_s)
