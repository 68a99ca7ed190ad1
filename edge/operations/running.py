"""What a front end can ask of the running terminal. Any thread may ask."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Protocol

from typing_extensions import Unpack

from edge.config import Config
from edge.operations.status import State, Status
from edge.store.details import Details
from edge.store.events import Event, EventType
from edge.values import Latch, Observation, Pair
from firmware_bridge.board import Signal


class Running(Protocol):
    @property
    def config(self) -> Config: ...

    def state(self) -> State:
        """From memory, so it may be asked often."""

    def status(self) -> Status: ...

    def unlock(self, card: str | None = None) -> None:
        """Pulses the relay, or sends a card number to the panel. Raises `DoorError` if not done."""

    def show(self, signal: Signal) -> None: ...

    def lock_down(self) -> str | None:
        """In force at once. If it cannot be saved, returns a message that says so."""

    def lift(self, latch: Latch) -> bool:
        """Returns whether it was in force."""

    def bar(self, person_ids: Iterable[str]) -> None:
        """Denies them until the daemon ends: for a revocation that cannot be saved."""

    def hold_back(self, person_ids: Iterable[str]) -> None:
        """Denies them until the next call: for changes that cannot be saved."""

    def unsaved_events(self, after: int, limit: int) -> dict[int, Event]:
        """The oldest that wait in memory because the disk refuses them, by their own numbers."""

    def note_delivered(self, number: int) -> None:
        """The broker has taken the events up to this one, which so wait no more."""

    def record(self, kind: EventType, **details: Unpack[Details]) -> None: ...

    @property
    def commissioning(self) -> threading.Event:
        """While it is set, faces unlock nothing."""

    def next_view(self, timeout_s: float) -> tuple[Pair, Observation] | None:
        """The next pair that the terminal judges, with what it made of it."""

    def give_way(self) -> None:
        """Waits a moment if a pair is being judged. Background work calls it between steps.

        Python runs one thread at a time, so without this such work would slow decisions.
        """

    def report_fault(self, reason: str, message: str) -> None: ...

    def clear_fault(self, reason: str) -> None: ...
