"""Hearing the operator's commands."""

from __future__ import annotations

from collections.abc import Callable

from edge.fleet import sealing, topics
from edge.fleet.messages import MAX_COMMAND_BYTES, Command, Membership
from edge.mqtt.connection import Connection, Heard
from edge.operations.fleet.commands import obey
from edge.operations.running import Running
from edge.store.database import Database


class Commands:
    def __init__(
        self,
        connection: Connection,
        database: Database,
        running: Running,
        membership: Membership,
        send_telemetry: Callable[[], None],
    ) -> None:
        self._connection, self._database, self._running = connection, database, running
        self._membership, self._send_telemetry = membership, send_telemetry
        self._topic = topics.of(membership.terminal, "command")
        connection.subscribe([self._topic])

    def hear(self, message: Heard) -> None:
        if message.topic != self._topic or not message.payload:
            return
        operator, terminal = self._membership.operator, self._membership.terminal
        body = sealing.verify(operator, self._topic, message.payload, MAX_COMMAND_BYTES)
        command = sealing.parse(Command, body)
        answer = obey(self._database, self._running, command, message.is_retained)
        if answer.result == "done" and command.action == "status":
            self._send_telemetry()
        self._connection.publish(topics.of(terminal, "answer"), answer.model_dump_json())

    def step(self) -> None:
        pass
