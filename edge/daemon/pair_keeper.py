"""Storing calibration pairs on a thread of their own, so that no decision waits for the disk."""

from __future__ import annotations

import queue
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge.daemon.worker import Worker
from edge.store import pairs
from edge.store.database import open_database, revision, transaction
from edge.store.vault import Vault
from edge.values import Band, Image, Person

# In decades past the threshold. A stranger's pair would teach calibration a wrong face.
CONFIDENT_MARGIN = 1.0
MAX_WAITING = 16
TICK_S = 0.5


@dataclass(frozen=True)
class Granted:
    person: Person
    crops: Mapping[Band, Image]
    revision: int
    """Of the gallery that named the person."""


class PairKeeper(Worker):
    def __init__(self, state: Path) -> None:
        super().__init__("pairs")
        self._state = state
        self._waiting: queue.Queue[Granted] = queue.Queue(MAX_WAITING)

    def offer(self, granted: Granted, margin: float) -> None:
        if margin >= CONFIDENT_MARGIN:
            with suppress(queue.Full):
                self._waiting.put_nowait(granted)

    def work(self) -> None:
        while not (self.stopping.is_set() and self._waiting.empty()):
            with suppress(queue.Empty):
                self._save(self._waiting.get(timeout=TICK_S))
                self.recovered()

    def _save(self, granted: Granted) -> None:
        with open_database(self._state) as database, transaction(database):
            # Otherwise the photo that matched may have been removed as a wrong one.
            if revision(database) == granted.revision:
                pairs.add(database, Vault(self._state, database), granted.person, granted.crops)
