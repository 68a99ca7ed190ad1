"""Telling how the terminal is: availability, state, telemetry and discovery."""

from __future__ import annotations

import json
import time

from edge.config.mqtt import MqttConfig
from edge.fleet import topics
from edge.mqtt.connection import TICK_S, Connection, Heard, Ticket
from edge.mqtt.home_assistant import discovery
from edge.operations.running import Running
from edge.operations.status import State

ONLINE, OFFLINE = "online", "offline"


class Reports:
    def __init__(self, connection: Connection, running: Running, config: MqttConfig) -> None:
        self._connection, self._running, self._config = connection, running, config
        self._terminal = running.config.terminal.id
        self._availability = topics.of(self._terminal, "availability")
        self._state: State | None = None
        self._next_state_s = self._next_telemetry_s = 0.0
        birth = [topics.HOME_ASSISTANT_STATUS] * config.home_assistant
        connection.subscribe([self._availability, *birth])
        self._announce()

    def hear(self, message: Heard) -> None:
        if message.topic == topics.HOME_ASSISTANT_STATUS and message.payload == ONLINE.encode():
            self._announce()
        # The will of our last connection, which the broker may notice long after this one began.
        elif message.topic == self._availability and message.payload == OFFLINE.encode():
            self._connection.publish(self._availability, ONLINE, retain=True)

    def step(self) -> None:
        if (now_s := time.monotonic()) < self._next_state_s:
            return
        self._next_state_s = now_s + TICK_S / 2
        if (state := self._running.state()) != self._state:
            self._state = state
            self._retain("state", state.model_dump_json())
        if now_s >= self._next_telemetry_s:
            # The access list may have come to allow what it refused.
            if self._announced.accepted is False:
                self._announce()
            self.send_telemetry()

    def send_telemetry(self) -> None:
        self._next_telemetry_s = time.monotonic() + self._config.telemetry_s
        self._retain("telemetry", self._running.status().model_dump_json())

    def finish(self) -> None:
        """A clean disconnection sends no will."""
        self._retain("availability", OFFLINE)

    def _announce(self) -> None:
        self._announced, self._state = self._retain("availability", ONLINE), None
        if self._config.home_assistant:
            device = json.dumps(discovery(self._running.config))
            self._connection.publish(topics.discovery(self._terminal), device, retain=True)

    def _retain(self, kind: topics.Sent, payload: str) -> Ticket:
        return self._connection.publish(topics.of(self._terminal, kind), payload, retain=True)
