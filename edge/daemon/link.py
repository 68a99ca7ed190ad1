"""The terminal's one thread for the broker."""

from __future__ import annotations

import math
import random
import time
from typing import Protocol

from edge.config import Config
from edge.config.mqtt import MqttConfig
from edge.daemon.worker import Worker
from edge.errors import MessageError
from edge.fleet import topics
from edge.mqtt.commands import Commands
from edge.mqtt.connection import Connection, Heard, read_credentials
from edge.mqtt.delivery import Delivery
from edge.mqtt.follower import Follower
from edge.mqtt.reports import OFFLINE, Reports
from edge.operations.fleet.copy import Copy, read_membership
from edge.operations.running import Running
from edge.pipeline import Pipeline
from edge.store.database import Database, open_database

# At shutdown. What is left stays in the store for the next run.
FINISH_S = 6.0
# Spread out, so that a fleet does not come back to a restarted broker all at once.
MAX_BACKOFF_S = 20.0
ALERT_EVERY_S = 60.0


class Part(Protocol):
    def hear(self, message: Heard) -> None:
        """Given every message. Raises `MessageError` for one of its own that it refuses."""

    def step(self) -> None: ...


def check_link(config: Config) -> None:
    """Raises if a file that the link needs cannot be used. To the link, that is only a fault."""
    if config.mqtt:
        read_credentials(config.mqtt)
        read_membership(config)


class Link(Worker):
    def __init__(
        self, config: MqttConfig, running: Running, pipeline: Pipeline, events_only: bool = False
    ) -> None:
        super().__init__("broker")
        self._config, self._running, self._pipeline = config, running, pipeline
        self._events_only = events_only
        self._failures, self._alerted_s = 0, -math.inf

    def close(self) -> None:
        """Sends what is waiting, if the broker is there."""
        self.stop(FINISH_S)

    def failed(self, message: str) -> None:
        self._running.report_fault("broker", f"{message} The door works, and events wait on disk.")

    def work(self) -> None:
        self.stopping.wait(random.uniform(0, min(self._failures, MAX_BACKOFF_S)))
        self._failures += 1
        terminal, credentials = self._running.config.terminal, read_credentials(self._config)
        self._membership = read_membership(self._running.config)
        will = None if self._events_only else (topics.of(terminal.id, "availability"), OFFLINE)
        with open_database(terminal.state) as database:
            connection, is_done = Connection(self._config, credentials, will), False
            connected_s = time.monotonic()
            try:
                self._serve(connection, database)
                is_done = True
            finally:
                if time.monotonic() - connected_s > MAX_BACKOFF_S:
                    self._failures = 1
                connection.close(with_will=not is_done)

    def _serve(self, connection: Connection, database: Database) -> None:
        delivery = Delivery(connection, database, self._running, self._config.settle_s)
        reports = None if self._events_only else Reports(connection, self._running, self._config)
        parts = [delivery, *self._other_parts(connection, database, reports)]
        self.recovered()
        self._running.clear_fault("broker")
        while True:
            # Read before the store is, so that the last events are not missed.
            stopping = self.stopping.is_set()
            for part in parts:
                part.step()
            if stopping and delivery.is_idle:
                break
            for message in connection.receive():
                self._running.give_way()
                self._hand_out(message, parts)
            self._running.give_way()
        if reports:
            reports.finish()
        connection.flush()
        delivery.finish()

    def _other_parts(
        self, connection: Connection, database: Database, reports: Reports | None
    ) -> list[Part]:
        running, membership = self._running, self._membership
        if reports is None or membership is None:
            return [reports] if reports else []
        copy = Copy(database, running.config, self._pipeline)
        copy.belong_to(membership.operator)
        return [
            reports,
            Commands(connection, database, running, membership, reports.send_telemetry),
            Follower(connection, copy, running, membership),
        ]

    def _hand_out(self, message: Heard, parts: list[Part]) -> None:
        try:
            for part in parts:
                part.hear(message)
        except MessageError as error:
            if time.monotonic() - self._alerted_s >= ALERT_EVERY_S:
                self._alerted_s, text = time.monotonic(), f"On {message.topic}: {error}."
                self._running.record("alert", reason="message_refused", message=text)
