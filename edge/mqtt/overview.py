"""The fleet as its operator sees it. What terminals publish is checked before it is used."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from edge.errors import MessageError
from edge.fleet import sealing, topics
from edge.fleet.messages import Index, Progress
from edge.mqtt.connection import Connection, Heard
from edge.mqtt.operator import retained
from edge.mqtt.reports import ONLINE
from edge.operations.fleet.master import Master
from edge.operations.status import State, Status
from edge.store import fleet_master
from edge.store.database import revision, snapshot
from edge.store.fleet_master import Member

MAX_REPORT_BYTES = 100_000


@dataclass
class Seen:
    member: Member
    online: bool | None = None
    state: State | None = None
    telemetry: Status | None = None
    progress: Progress | None = None

    def applied(self, bucket: int) -> int:
        """It was never given whoever was revoked before it was added."""
        return max(
            self.member.floors[bucket], self.progress.indexes[bucket] if self.progress else 0
        )


class Overview:
    def __init__(self, master: Master, connection: Connection) -> None:
        self._master, self._connection, self._revision = master, connection, -1
        self.terminals: dict[str, Seen] = {}
        self.read_store()
        kinds = ("availability", "state", "telemetry", "progress")
        for message in retained(connection, [topics.of("+", kind) for kind in kinds]):  # type: ignore[arg-type]
            self._hear(message)

    def listen(self) -> None:
        """Waits a moment for news."""
        for message in self._connection.receive():
            self._hear(message)

    def unapplied(self, seen: Seen) -> list[str]:
        """The ids of those revoked whom that terminal may still let in."""
        return [
            person_id
            for bucket, index in enumerate(self.indexes)
            if (applied := seen.applied(bucket)) < index.version
            for person_id, version in index.revoked.items()
            if version > applied
        ]

    def is_in_step(self, seen: Seen) -> bool:
        wanted = Progress(
            indexes=[index.version for index in self.indexes],
            rules=self._rules_version,
            key_version=self.indexes[0].key_version,
            waiting=0,
        )
        return seen.progress == wanted

    def read_store(self) -> None:
        database = self._master.database
        with snapshot(database):
            self.terminals = {
                each.id: self.terminals.get(each.id) or Seen(each)
                for each in self._master.terminals()
            }
            if (number := revision(database)) != self._revision:
                self._revision, self._rules_version = number, fleet_master.rules_version(database)
                self.indexes: list[Index] = self._master.indexes()

    def _hear(self, message: Heard) -> None:
        seen, payload = self.terminals.get(topics.terminal_in(message.topic)), message.payload
        if seen is None or len(payload) > MAX_REPORT_BYTES:
            return
        with suppress(MessageError):
            match message.topic.rpartition("/")[2]:
                case "availability":
                    seen.online = payload == ONLINE.encode()
                case "state":
                    seen.state = sealing.parse(State, payload)
                case "telemetry":
                    seen.telemetry = sealing.parse(Status, payload)
                case "progress":
                    seen.progress = sealing.parse(Progress, payload)
