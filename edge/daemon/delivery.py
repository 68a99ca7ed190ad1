"""Delivering stored events to the broker: in order, and at least once (safety rule 7)."""

from __future__ import annotations

import time
from pathlib import Path

from edge.config.mqtt import MqttConfig
from edge.daemon.worker import Worker
from edge.mqtt.publisher import Publisher
from edge.store import events
from edge.store.database import Database, open_database, transaction

BATCH = 20
POLL_S = 0.05
REFUSED_RETRY_S = 5.0
# At shutdown. What is left stays in the store for the next run.
FINISH_S = 6.0


class Delivery(Worker):
    def __init__(self, config: MqttConfig, terminal_id: str, state: Path) -> None:
        super().__init__("delivery")
        self._publisher, self._state = Publisher(config, terminal_id), state

    def close(self) -> None:
        """Sends what is waiting, if the broker is there."""
        self.stop(FINISH_S)
        self._publisher.close()

    def work(self) -> None:
        with open_database(self._state) as database:
            while True:
                # Read before the store is, so that the last events are not missed.
                stopping, connected = self.stopping.is_set(), self._publisher.connected
                batch = events.unsent(database, BATCH) if connected else {}
                if batch and self._deliver(database, batch):
                    continue
                if stopping and connected is not None:
                    return
                if batch:
                    self.stopping.wait(REFUSED_RETRY_S)
                time.sleep(POLL_S)

    def _deliver(self, database: Database, batch: dict[int, events.Event]) -> bool:
        tickets = self._publisher.publish([event.to_json() for event in batch.values()])
        while (accepted := self._publisher.accepted(tickets, POLL_S)) is None:
            if self.stopping.is_set() and not self._publisher.connected:
                return False
        with transaction(database):
            events.mark_sent(database, list(batch)[:accepted])
        self.recovered()
        return accepted == len(batch)
