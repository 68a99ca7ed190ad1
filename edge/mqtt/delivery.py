"""Delivering stored events: in order, and at least once (safety rule 7).

A broker that is killed loses what it took since it last saved. So an event stays in the outbox
until the broker is seen to have outlived it for a while, and goes again if the connection ends.
"""

from __future__ import annotations

import sqlite3
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from edge.fleet import topics
from edge.mqtt.connection import Connection, Heard, Ticket
from edge.operations.running import Running
from edge.store import events, outbox
from edge.store.database import Database, transaction

BATCH = 20
RETRY_S = 5.0


@dataclass(frozen=True)
class _Sent:
    number: int
    payload: bytes
    ticket: Ticket


class Delivery:
    def __init__(
        self, connection: Connection, database: Database, running: Running, settle_s: float
    ) -> None:
        self._settle_s = settle_s
        self._connection, self._database, self._running = connection, database, running
        self._terminal = running.config.terminal.id
        self._topic = topics.of(self._terminal, "event")
        self._batch: list[_Sent] = []
        self._unsaved: list[_Sent] = []
        self._size = BATCH
        self._echoed: set[bytes] = set()
        self._last_number, self._sent_s, self._retry_s = 0, 0.0, 0.0
        self._accepted: deque[tuple[float, list[int]]] = deque()
        self._probe: tuple[float, Ticket] | None = None
        if not connection.tells_refusals:
            connection.subscribe([self._topic])

    @property
    def is_idle(self) -> bool:
        """After a step: nothing is left to send, or the broker refuses it."""
        return not self._batch

    def hear(self, message: Heard) -> None:
        """MQTT 3.1.1 tells no refusals, so there only an event that comes back was accepted."""
        if message.topic == self._topic and self._batch:
            self._echoed.add(message.payload)

    def step(self) -> None:
        if self._batch:
            self._take_answers()
        if not self._batch and time.monotonic() >= self._retry_s:
            found = outbox.unsent(self._database, self._size, after=self._last_number)
            self._batch = [self._send(number, event) for number, event in found.items()]
            self._sent_s, self._echoed = time.monotonic(), set()
        self._send_unsaved()
        self._settle()

    def finish(self) -> None:
        """On a clean stop, what the broker accepted need not go again."""
        self._remove_accepted(before_s=time.monotonic())

    def _send(self, number: int, event: events.Event) -> _Sent:
        # Never retained, or each new subscriber would see an old grant.
        payload = event.to_json().encode()
        return _Sent(number, payload, self._connection.publish(self._topic, payload))

    def _send_unsaved(self) -> None:
        """Those that the disk refuses, after all that it holds. They go again if it takes them."""
        is_answered = not self._unsaved or self._unsaved[-1].ticket.accepted is not None
        if is_answered and not self._batch and time.monotonic() >= self._retry_s:
            found = self._running.unsaved_events(
                self._unsaved[-1].number if self._unsaved else 0, BATCH
            )
            self._unsaved = [self._send(*each) for each in found.items()] or self._unsaved

    def _take_answers(self) -> None:
        if any(each.ticket.accepted is None for each in self._batch):
            return
        if self._connection.tells_refusals:
            answers = [each.ticket.accepted for each in self._batch]
        else:
            answers = [each.payload in self._echoed for each in self._batch]
            if not all(answers) and time.monotonic() < self._sent_s + RETRY_S:
                return
        if numbers := [each.number for each in self._batch[: [*answers, False].index(False)]]:
            self._accepted.append((time.monotonic(), numbers))
            self._last_number = numbers[-1]
            self._running.note_delivered(self._last_number)
        # One at a time after a refusal, or a later event might be the first to be allowed.
        self._batch, self._size = [], BATCH if all(answers) else 1
        if all(answers):
            self._running.clear_fault("events_refused")
        else:
            self._retry_s = time.monotonic() + RETRY_S
            rights = "write to" if self._connection.tells_refusals else "read and write"
            problem = f"refuses events, which wait on disk. Let this user {rights} {self._topic}"
            self._running.report_fault("events_refused", str(self._connection.error(problem)))

    def _settle(self) -> None:
        if self._probe and self._probe[1].accepted is not None:
            before_s, self._probe = self._probe[0] - self._settle_s, None
            self._remove_accepted(before_s)
        now_s = time.monotonic()
        if (
            not self._probe
            and self._accepted
            and self._accepted[0][0] < now_s - 1.25 * self._settle_s
        ):
            # Its answer shows that the broker lives. A quarter late, so that it settles many.
            topic = topics.of(self._terminal, "availability")
            self._probe = now_s, self._connection.publish(topic, "online")

    def _remove_accepted(self, before_s: float) -> None:
        numbers = []
        while self._accepted and self._accepted[0][0] <= before_s:
            numbers += self._accepted.popleft()[1]
        # On a full disk they only go once more, after the next connection.
        with suppress(sqlite3.Error), transaction(self._database):
            outbox.mark_sent(self._database, numbers)
