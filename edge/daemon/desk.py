"""The running terminal, as its front ends meet it."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version

from edge.config import Config
from edge.daemon.terminal import Terminal
from edge.errors import StoreError
from edge.operations import machine
from edge.operations.audit import actor
from edge.operations.orders import Action, Order
from edge.operations.status import State, Status
from edge.store import outbox
from edge.store.database import now, open_database
from edge.store.events import Event
from firmware_bridge.board import Signal


class Desk:
    """See `Running`."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal, self._doorway = terminal, terminal.doorway
        self._version, self._delivered = version("nightgate"), 0
        self.unlock, self.record = terminal.doorway.unlock, terminal.doorway.journal.record
        self.commissioning, self.lift = terminal.usher.commissioning, terminal.doorway.keeper.lift
        self.next_view, self.give_way = terminal.gauges.next_view, terminal.gauges.give_way
        self.report_fault, self.clear_fault = terminal.report_fault, terminal.clear_fault

    @property
    def config(self) -> Config:
        return self._terminal.config

    def show(self, signal: Signal) -> None:
        self._doorway.fitted_door().show(signal)

    def lock_down(self) -> str | None:
        self._doorway.keeper.latch("lockdown", by=actor())
        try:
            self._doorway.orders.save()
        except StoreError as error:
            return str(error)
        return None

    def hold(self, orders: Iterable[tuple[Action, str]]) -> None:
        """For `even_if_unsaved`."""
        for order in orders:
            self._doorway.orders.hold(Order(*order), by=actor())

    def note_delivered(self, number: int) -> None:
        self._delivered = number

    def bar(self, person_ids: Iterable[str]) -> None:
        self._terminal.usher.barred.update(person_ids)

    def hold_back(self, person_ids: Iterable[str]) -> None:
        self._terminal.usher.held_back = frozenset(person_ids)

    def unsaved_events(self, after: int, limit: int) -> dict[int, Event]:
        found = self._doorway.journal.refused(after, limit)
        if not found:
            return {}
        gone = self._terminal.usher.barred | self._doorway.orders.missing_at(0.0, "erasure")
        return {
            number: replace(event, person=None)
            if event.person and event.person.id in gone
            else event
            for number, event in found.items()
        }

    def state(self) -> State:
        doorway = self._doorway
        return State(
            armed=self._terminal.armed,
            latches=sorted(doorway.keeper.latest.latches),
            door=doorway.door.status if doorway.door else None,
            faults=doorway.journal.faults.copy(),
            clock=doorway.keeper.clock_source,
        )

    def status(self) -> Status:
        config, gauges, bundle = self.config, self._terminal.gauges, self._terminal.pipeline.bundle
        return Status(
            **dict(self.state()),
            terminal=config.terminal.id,
            time=now(),
            time_zone=str(config.clock.time_zone),
            version=self._version,
            bundle=f"{bundle.liveness_version}+{bundle.matching_version}",
            uptime_s=int(time.monotonic() - gauges.started_s),
            people=self._terminal.roster.people,
            modes=config.cameras.modes,
            frame_rates=gauges.frame_rates(),
            stage_ms=gauges.stage_ms(),
            decisions=dict(gauges.decisions),
            backlog=self._backlog(),
            disk_free_mb=shutil.disk_usage(config.terminal.state).free // 2**20,
            temperature_c=machine.temperature_c(),
            throttled=machine.is_throttled(),
        )

    def _backlog(self) -> int | None:
        try:
            with open_database(self.config.terminal.state) as database:
                return outbox.backlog(database, after=self._delivered)
        except StoreError:
            return None
