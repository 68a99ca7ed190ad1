"""The door's own thread, so that a pulse ends on time whatever recognition is doing."""

from __future__ import annotations

import queue
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

from edge.access import door as logic
from edge.config.door import DoorConfig
from edge.daemon.conditions import ConditionsKeeper
from edge.daemon.door.boards import board_for
from edge.daemon.journal import Journal
from edge.daemon.worker import Worker
from edge.errors import DoorError
from edge.operations.status import DoorStatus
from edge.store.details import Details
from edge.values import Person
from firmware_bridge.board import POLL_S, Card, Signal
from firmware_bridge.errors import RelayError

# An unlock that could not be sent at once is dropped: someone else may be at the door by then.
STALE_AFTER_S = 0.5
STOP_S = 4.0

_ALARMS = {
    "forced_open": "The door opened with no grant, exit request or card.",
    "held_open": "The door has been open for too long.",
}
_TAMPERED = "The housing was opened. Faces unlock nothing until `nightgate door clear-tamper`."


@dataclass(frozen=True)
class Admission:
    """With a card, its number goes to the panel. Otherwise the relay is pulsed."""

    person: Person | None = None
    extra_time: bool = False
    card: Card | None = None
    made_s: float = field(default_factory=time.monotonic)
    done: Future[Details] = field(default_factory=Future)


class Door(Worker):
    def __init__(self, config: DoorConfig, journal: Journal, keeper: ConditionsKeeper) -> None:
        super().__init__("door")
        self.config, self._journal, self._keeper = config, journal, keeper
        self._board, self._is_connected = board_for(config), False
        self._requests: queue.SimpleQueue[Admission | Signal] = queue.SimpleQueue()
        self._state = logic.DoorState()
        self._relay_until_s: float | None = None

    def connect(self) -> None:
        """Opening a board switches its relay off, which a crash may have left on."""
        if not self._is_connected:
            with self._using_board():
                self._board.open()
                self._is_connected, self._relay_until_s = True, None

    def admit(self, admission: Admission) -> Future[Details]:
        """Does not wait. The result says what was really done."""
        if self._is_connected:
            self._requests.put(admission)
        else:
            admission.done.set_result({})
        return admission.done

    def show(self, signal: Signal) -> None:
        if self._is_connected:
            self._requests.put(signal)

    @property
    def status(self) -> DoorStatus:
        state = self._state
        inputs = {name: name in (state.active or ()) for name in self.config.inputs.wired}
        return DoorStatus(
            driver=self.config.driver,
            on_panel=self.config.card_bits is not None,
            connected=self._is_connected,
            unlocked=self._relay_until_s is not None,
            inputs={} if state.active is None else inputs,
            forced_open=state.forced,
            held_open=state.held,
        )

    def finish_pulse(self) -> None:
        longest_s = max(self.config.unlock_s, self.config.long_unlock_s)
        deadline_s = time.monotonic() + longest_s + 2 * STALE_AFTER_S
        while self._is_connected and time.monotonic() < deadline_s:
            # First, for a request that the thread has taken and not yet acted on.
            time.sleep(POLL_S)
            if self._requests.empty() and self._relay_until_s is None:
                return

    def close(self) -> None:
        """Cuts short any pulse: not every board can end it once we are gone."""
        self.stop(STOP_S)
        try:
            if self._relay_until_s is not None:
                self.connect()
                with self._using_board():
                    self._board.lock()
        except DoorError as error:
            self.failed(f"{error} The door may still be unlocked.")
        self._board.close()

    def failed(self, message: str) -> None:
        self._journal.report_fault("relay", message)

    def work(self) -> None:
        self.connect()
        with self._using_board():
            while not self.stopping.is_set():
                self._sense()
                self.recovered()
                self._journal.clear_fault("relay")
                self._serve_next()

    @contextmanager
    def _using_board(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._is_connected, self._state = False, logic.lose_board(self._state)
            self._board.close()
            if isinstance(error, RelayError):
                raise DoorError(str(error)) from error
            raise

    def _sense(self) -> None:
        active = self.config.inputs.active(self._board.poll())
        if "tamper" in active and "tamper" not in self._keeper.latest.latches:
            self._keeper.latch("tamper", by="the tamper switch")
            self._journal.record("alert", reason="tamper", message=_TAMPERED)
        self._state, notices = logic.sense(self._state, self.config, active, time.monotonic())
        if "lockdown" in self._keeper.latest.latches:
            self._state = logic.lock_down(self._state, time.monotonic())
        self._drive_relay()
        for notice in notices:
            if message := _ALARMS.get(notice.happening):
                self._journal.record("alert", reason=notice.happening, message=message)
            else:
                self._journal.record("door", notice.person, reason=notice.happening)

    def _serve_next(self) -> None:
        left_s = self._relay_until_s - time.monotonic() if self._relay_until_s else POLL_S
        try:
            request = self._requests.get(timeout=min(max(left_s, 0), POLL_S))
        except queue.Empty:
            return
        if isinstance(request, Signal):
            self._board.show(request)
            return
        done: Details = {}
        try:
            done = self._let_in(request)
        finally:
            request.done.set_result(done)
        self._board.show(Signal.GRANTED if any(done.values()) else Signal.DENIED)

    def _let_in(self, admission: Admission) -> Details:
        now_s = time.monotonic()
        latches = self._keeper.latest.latches
        is_barred = bool(latches) if admission.person else "lockdown" in latches
        if is_barred or now_s - admission.made_s > STALE_AFTER_S:
            return {}
        who = (self._state, self.config, admission.person, admission.extra_time, now_s)
        if admission.card is None:
            self._state = logic.admit(*who)
            self._drive_relay()
            return {"unlocked": self._relay_until_s is not None}
        if sent := self._board.send_card(admission.card):
            self._state = logic.expect(*who)
        return {"card_sent": sent}

    def _drive_relay(self) -> None:
        now_s = time.monotonic()
        until_s = self._state.relock_at_s(now_s)
        if until_s == self._relay_until_s:
            return
        if until_s is None:
            self._board.lock()
            self._relay_until_s = None
        else:
            # Noted first: if the write fails half-way, "off" is owed.
            self._relay_until_s = until_s
            self._board.unlock(until_s - now_s)
