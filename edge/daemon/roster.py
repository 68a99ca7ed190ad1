"""Who is enrolled and which modes are armed, kept fresh from the store."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from edge.config import Config
from edge.daemon.journal import Journal
from edge.daemon.worker import Worker
from edge.errors import StoreError
from edge.operations.site import load_site
from edge.pipeline import Pipeline, Site
from edge.store import modes, terms
from edge.store.database import Database, open_database, revision, site_revision, snapshot
from edge.store.vault import Vault
from edge.values import Mode

POLL_S = 0.1
# An older copy may still hold someone who has been removed, so it is not decided on.
MAX_AGE_S = 1.0
REOPEN_EVERY_S = 2.0


@dataclass(frozen=True)
class Snapshot:
    site: Site
    terms: Mapping[str, str]
    """As stored, of each person whose access is limited."""
    revision: int
    armed: dict[Mode, str]
    read_s: float


class Roster(Worker):
    def __init__(
        self, config: Config, pipeline: Pipeline, journal: Journal, give_way: Callable[[], None]
    ) -> None:
        super().__init__("roster")
        self._config, self._pipeline, self._journal = config, pipeline, journal
        self._give_way, self._loaded_for = give_way, (-1, 0.0)
        with open_database(config.terminal.state) as database:
            # The second read is quick, and so fresh however long the first took.
            self.latest = self._read(database, self._read(database, None))

    @property
    def people(self) -> int:
        return len(self._rolls.rows)

    def current(self) -> Snapshot:
        latest = self.latest
        if time.monotonic() - latest.read_s > MAX_AGE_S:
            raise StoreError("The list of people is being reloaded, or cannot be read.")
        return latest

    def wait_for_next_read(self) -> None:
        asked_s = time.monotonic()
        while self.latest.read_s < asked_s and not self.stopping.wait(POLL_S):
            pass

    def failed(self, message: str) -> None:
        self._journal.report_fault("store", message)

    def work(self) -> None:
        state = self._config.terminal.state
        while not self.stopping.is_set():
            # Anew each time: one connection would read on from a file that is deleted or damaged,
            # and that no revocation could reach. This raises if the key is lost, too.
            with open_database(state) as database:
                Vault(state, database)
                self._follow(database, until_s=time.monotonic() + REOPEN_EVERY_S)

    def _follow(self, database: Database, until_s: float) -> None:
        while not self.stopping.is_set() and time.monotonic() < until_s:
            self._give_way()
            self.latest = self._read(database, self.latest)
            self.recovered()
            self._journal.clear_fault("store")
            self.stopping.wait(POLL_S)

    def _read(self, database: Database, last: Snapshot | None) -> Snapshot:
        read_s, wanted = (
            time.monotonic(),
            (site_revision(database), self._pipeline.false_accept_rate),
        )
        if wanted != self._loaded_for:
            self._site, self._rolls = load_site(database, self._config, self._pipeline)
            self._loaded_for = wanted
        with snapshot(database):
            number, limited = revision(database), last.terms if last else {}
            self._rolls.refresh(database)
            if last is None or number != last.revision:
                changes = terms.changed_since(database, last.revision if last else -1)
                enrolled, merged = self._rolls.rows, {**limited, **changes}
                limited = {who: own for who, own in merged.items() if own and who in enrolled}
            self._site = replace(self._site, gallery=self._rolls.gallery)
            return Snapshot(self._site, limited, number, modes.armed(database), read_s)
