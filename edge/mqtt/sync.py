"""Making the broker hold what the operator's store holds."""

from __future__ import annotations

import fcntl
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from edge.config import Config
from edge.errors import MessageError, OldStoreError
from edge.fleet import sealing, topics
from edge.fleet.messages import BUCKETS, Index, Parcel
from edge.mqtt.connection import Connection, Ticket
from edge.mqtt.operator import as_operator, retained
from edge.operations.fleet.master import Master, broker_of
from edge.operations.fleet.place import SIGNING_KEY, folder_of
from edge.operations.fleet.setup import take_over
from edge.operations.latches import in_force
from edge.store.database import revision, snapshot

log = logging.getLogger(__name__)

IN_FLIGHT = 50

_OLD_STORE = (
    "This store is older than the fleet, so nothing was sent. Retire again any terminal that was "
    "retired since, and then run `nightgate fleet sync --force`."
)


@dataclass
class _Held:
    """What the broker has that the operator signed."""

    indexes: dict[int, Index] = field(default_factory=dict)
    parcels: dict[str, Parcel] = field(default_factory=dict)
    rules: bytes = b""


def sync(config: Config, everything: bool = False, force: bool = False) -> int:
    """Returns how many messages it took. `force` is for a store restored from a backup."""
    broker_of(config)
    with (folder_of(config) / SIGNING_KEY).open() as lock:
        # Two at once could leave the older of two indexes on the broker.
        fcntl.flock(lock, fcntl.LOCK_EX)
        with as_operator(config) as (master, connection):
            held = _read_broker(master, connection)
            if force:
                _take_over(master, config, held)
                master = Master(master.database, config)
            newest = max((index.version for index in held.indexes.values()), default=0)
            if newest > revision(master.database) or "restored" in in_force(master.database):
                raise OldStoreError(_OLD_STORE)
            return _Sender(master, connection).send(held, everything)


def _take_over(master: Master, config: Config, held: _Held) -> None:
    for person in take_over(master.database, config, list(held.indexes.values())):
        log.warning("%s (%s) has changed since, and is suspended.", person.name, person.id)
    for name in held.parcels.keys() - {member.id for member in master.terminals()}:
        log.warning(
            "%s is not in this store, and will hear no more. Add it again, or stop it.", name
        )
    if len(held.indexes) < BUCKETS:
        log.warning("The broker has lost its list too. Repeat every revocation made since.")


def _read_broker(master: Master, connection: Connection) -> _Held:
    held, patterns = _Held(), [topics.index("+"), topics.RULES, topics.of("+", "key")]
    for message in retained(connection, patterns):
        with suppress(MessageError):
            topic = message.topic
            body = sealing.verify(master.public_key, topic, message.payload)
            if topic == topics.RULES:
                held.rules = sealing.unseal(master.key.secret, topic, body) or b""
            elif topic in topics.BUCKET_OF:
                held.indexes[topics.BUCKET_OF[topic]] = sealing.parse(Index, body)
            else:
                held.parcels[topics.terminal_in(topic)] = sealing.parse(Parcel, body)
    connection.unsubscribe(patterns)
    return held


class _Sender:
    def __init__(self, master: Master, connection: Connection) -> None:
        self._master, self._connection, self._count = master, connection, 0

    def send(self, held: _Held, everything: bool) -> int:
        master = self._master
        with snapshot(master.database):
            indexes, rules = master.indexes(), master.rules()
        self._retain(self._keys(held.parcels, everything))
        if everything or held.rules != rules.model_dump_json().encode():
            self._retain([(topics.RULES, master.sealed(topics.RULES, rules))])
        theirs = {} if everything else held.indexes

        def can_wait(bucket: int) -> bool:
            return indexes[bucket].revoked == (theirs[bucket].revoked if bucket in theirs else {})

        for bucket in sorted(range(BUCKETS), key=can_wait):
            if indexes[bucket] != theirs.get(bucket):
                self._send_bucket(bucket, indexes[bucket], theirs.get(bucket))
        return self._count

    def _keys(self, parcels: dict[str, Parcel], everything: bool) -> Iterable[tuple[str, bytes]]:
        master, members = self._master, self._master.terminals()
        for member in members:
            old = None if everything else parcels.get(member.id)
            if not old or (old.login, old.key_version) != (member.login, master.key.version):
                yield topics.of(member.id, "key"), master.grant(member)
        for retired in parcels.keys() - {member.id for member in members}:
            yield topics.discovery(retired), b""
            for kind in ("availability", "state", "telemetry", "progress", "key"):
                yield topics.of(retired, kind), b""

    def _send_bucket(self, bucket: int, index: Index, old: Index | None) -> None:
        """The index goes last: the next sync takes it for proof that the records arrived."""
        there = old.people if old else {}
        current = there if old and old.key_version == index.key_version else {}
        changed = [who for who, version in index.people.items() if current.get(who) != version]
        revoked = index.revoked.keys() - (old.revoked.keys() if old else set())
        gone = revoked | (there.keys() - index.people.keys())
        records = (self._master.sealed_record(who) for who in (*gone, *changed))
        self._retain(zip(map(topics.person, (*gone, *changed)), records, strict=True))
        self._retain([(topics.index(bucket), self._master.signed(topics.index(bucket), index))])

    def _retain(self, messages: Iterable[tuple[str, bytes]]) -> None:
        tickets: list[Ticket] = []
        for topic, payload in messages:
            tickets.append(self._connection.publish(topic, payload, retain=True))
            self._connection.flush(leave=IN_FLIGHT)
        self._connection.flush()
        self._count += len(tickets)
        for refused in (ticket for ticket in tickets if not ticket.accepted):
            raise self._connection.error(f"refused {refused.topic}. Let the operator write there")
