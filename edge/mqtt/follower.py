"""Following the operator's list of people.

A terminal stays subscribed to the indexes, which are small, and fetches only the records that they
show to have changed. So a reconnection costs little, and a revocation needs no key and no fetch.
"""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator

from edge.errors import MessageError, StoreError
from edge.fleet import sealing, topics
from edge.fleet.messages import (
    Grant,
    Index,
    Membership,
    Parcel,
    Progress,
    Record,
    SharedRules,
)
from edge.mqtt.connection import Connection, Heard
from edge.operations import latches
from edge.operations.audit import acting_as
from edge.operations.fleet.copy import Copy
from edge.operations.running import Running
from edge.store import fleet_copy
from edge.store.database import transaction

BATCH = 50
# Few enough to fit between two frames.
SAVED_AT_ONCE = 10
# Without news for this long, the rest of a batch is left for the next round.
FETCH_S = 3.0
REST_S, ASK_AGAIN_S = 5.0, 20.0
BEHIND_AFTER_S = 60.0

_BEHIND = (
    "The broker lacks this terminal's key, or the current list of people, so changes may not reach "
    "it. Run `nightgate fleet sync --all`, and check the broker's access list."
)


class Follower:
    def __init__(
        self, connection: Connection, copy: Copy, running: Running, membership: Membership
    ) -> None:
        self._connection, self._copy, self._running = connection, copy, running
        self._membership, self._key_topic = membership, topics.of(membership.terminal, "key")
        self._grant: Grant | None = None
        self._key_version, self._sealed_rules = 0, b""
        self._has_rules, self._heard = False, dict[int, int]()
        self._unsaved: dict[int, Index] = {}
        self._asked: dict[str, tuple[str, int]] = {}
        """By topic: whose record, and its least version."""
        self._records: dict[str, Record] = {}
        self._cursor, self._reported = "", ""
        self._due_s = self._moved_s = time.monotonic()
        self._subscribe()

    def hear(self, message: Heard) -> None:
        topic = message.topic
        is_followed = topic in topics.BUCKET_OF or topic in (self._key_topic, topics.RULES)
        # An empty one only clears its topic: an emptied broker deletes nobody.
        if not (message.payload and (is_followed or topic in self._asked)):
            return
        body = sealing.verify(self._membership.operator, topic, message.payload)
        if topic in self._asked:
            self._take_record(topic, body)
            return
        if topic in topics.BUCKET_OF:
            self._take_index(topics.BUCKET_OF[topic], sealing.parse(Index, body))
        elif topic == topics.RULES:
            self._sealed_rules = body
        else:
            self._take_key(sealing.parse(Parcel, body))
        if not self._asked:
            self._due_s = 0.0

    def step(self) -> None:
        if time.monotonic() < self._due_s and not 0 < len(self._asked) == len(self._records):
            return
        self._due_s = time.monotonic() + REST_S
        try:
            with acting_as("the fleet"):
                self._save()
                self._report()
            self._ask_for_more()
            self._running.hold_back(())
            self._running.clear_fault("fleet_unsaved")
        except MessageError as error:
            self._running.report_fault(
                "fleet_behind", f"{topics.RULES}: {error}. Upgrade this one."
            )
        except (sqlite3.Error, StoreError) as error:
            self._running.hold_back(self._outdated())
            self._running.report_fault(
                "fleet_unsaved",
                f"The fleet's changes cannot be saved ({error}). Whoever they change is denied.",
            )

    def _subscribe(self) -> None:
        self._connection.subscribe([self._key_topic, topics.RULES, topics.index("+")])
        self._subscribed_s, self._reported = time.monotonic(), ""

    def _outdated(self) -> Iterator[str]:
        """Those whom an unsaved index changes. The change may be a suspension."""
        applied = fleet_copy.index_versions(self._copy.database)
        for bucket, index in self._unsaved.items():
            if index.version > applied[bucket]:
                known = fleet_copy.wanted_in(self._copy.database, bucket)
                yield from (who for who, old in known.items() if index.people.get(who) != old)

    def _take_key(self, parcel: Parcel) -> None:
        plain = sealing.unwrap(self._membership.private_key, self._key_topic, parcel.grant)
        if plain is None:
            raise MessageError("it is for another board, so this one has been retired")
        if parcel.key_version > self._key_version:
            self._key_version, self._grant = parcel.key_version, sealing.parse(Grant, plain)

    def _take_index(self, bucket: int, index: Index) -> None:
        if index.version > self._heard.get(bucket, 0):
            self._heard[bucket], self._unsaved[bucket] = index.version, index
            # At once, and whether or not the disk takes it.
            self._running.bar(index.revoked)

    def _take_record(self, topic: str, sealed: bytes) -> None:
        if plain := self._grant and sealing.unseal(self._grant.key, topic, sealed):
            (person_id, least), record = self._asked[topic], sealing.parse(Record, plain)
            if record.version >= least:
                self._records[person_id], self._due_s = record, time.monotonic() + FETCH_S

    def _save(self) -> None:
        asked, records, self._asked, self._records = self._asked, self._records, {}, {}
        if asked:
            self._connection.unsubscribe(asked)
        for bucket, index in list(self._unsaved.items()):
            self._copy.apply_index(bucket, index)
            del self._unsaved[bucket]
        if plain := self._grant and sealing.unseal(
            self._grant.key, topics.RULES, self._sealed_rules
        ):
            self._has_rules, self._sealed_rules = False, b""
            self._copy.apply_rules(sealing.parse(SharedRules, plain))
            self._has_rules = True
        for first in range(0, len(records), SAVED_AT_ONCE):
            self._running.give_way()
            if self._copy.apply_records(dict(list(records.items())[first : first + SAVED_AT_ONCE])):
                self._moved_s = time.monotonic()

    def _is_current(self) -> bool:
        """Whether the broker has given all that records need, and no index that is too old."""
        if not (self._grant and self._has_rules):
            return False
        applied = fleet_copy.index_versions(self._copy.database)
        least = map(max, applied, self._grant.floors)
        return all(self._heard.get(bucket, -1) >= version for bucket, version in enumerate(least))

    def _report(self) -> None:
        database, rules = self._copy.database, self._copy.shared_rules()
        progress = Progress(
            indexes=fleet_copy.index_versions(database),
            rules=rules.version if rules else -1,
            key_version=self._key_version,
            waiting=fleet_copy.count_waiting(database),
        )
        if (text := progress.model_dump_json()) != self._reported:
            self._reported, topic = text, topics.of(self._membership.terminal, "progress")
            self._connection.publish(topic, text, retain=True)
        if not progress.waiting and self._is_current():
            self._moved_s = time.monotonic()
            self._running.clear_fault("fleet_behind")
            if "restored" in latches.in_force(database):
                with transaction(database):
                    latches.switch(database, self._running.config, "restored", on=False)
        elif time.monotonic() - self._moved_s > BEHIND_AFTER_S:
            self._running.report_fault("fleet_behind", _BEHIND)

    def _ask_for_more(self) -> None:
        if not self._is_current():
            # A broker sends nothing that it retains when its access list comes to allow it.
            if time.monotonic() - self._subscribed_s > ASK_AGAIN_S:
                self._subscribe()
            return
        wanted = fleet_copy.waiting(self._copy.database, self._cursor, BATCH)
        self._cursor = max(wanted) if len(wanted) == BATCH else ""
        self._asked = {topics.person(who): (who, version) for who, version in wanted.items()}
        if wanted:
            self._connection.subscribe(self._asked)
            self._due_s = time.monotonic() + FETCH_S
