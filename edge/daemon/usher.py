"""From a visit's outcome to the door and the log, by way of the rules."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from edge.access.evidence import Outcome
from edge.daemon.door.doorway import Doorway
from edge.daemon.door.thread import Admission
from edge.daemon.passing_faults import PassingFaults
from edge.daemon.roster import Roster, Snapshot
from edge.operations.admission import card_of, objection
from edge.store import terms
from edge.values import Mode, Person, Reason
from firmware_bridge.board import Signal


class Usher:
    """`used` is the copy of the roster by which the face was named."""

    def __init__(
        self,
        doorway: Doorway,
        roster: Roster,
        faults: PassingFaults,
        check_deadline: Callable[[], None],
    ) -> None:
        self._doorway, self._roster = doorway, roster
        self._faults, self._check_deadline = faults, check_deadline
        self._refused: Outcome | None = None
        self.commissioning = threading.Event()
        """While set, no mode is armed: the faces on show may be prints of enrolled people."""
        self.barred: set[str] = set()
        self.held_back: frozenset[str] = frozenset()
        """The ids of people whom the fleet has revoked, and of those whose change is unsaved."""

    @property
    def armed(self) -> dict[Mode, str]:
        if self.commissioning.is_set():
            return {}
        stored = self._roster.latest
        disarmed = self._doorway.orders.missing_at(stored.read_s, "disarming")
        return {mode: how for mode, how in stored.armed.items() if mode not in disarmed}

    def answer(self, outcome: Outcome, used: Snapshot) -> Reason:
        outcome, admission = self._by_the_rules(outcome, used)
        door, armed = self._doorway.door, outcome.mode in self.armed
        done = door.admit(admission) if door and admission and armed else None
        if done is None:
            self._show(Signal.DENIED)
        self._refused = outcome if outcome.person and not outcome.granted else None
        self._doorway.journal.record(
            "access",
            outcome.person,
            done,
            decision="granted" if outcome.granted else "denied",
            reason=outcome.reason.value,
            hint=outcome.reason.hint,
            mode=outcome.mode,
            armed=armed,
            unlocked=False,
        )
        return outcome.reason

    def beckon(self) -> None:
        self._show(Signal.CLOSER)
        self._doorway.journal.record("feedback", reason="come_closer", hint=Reason.TOO_FAR.hint)

    def relents(self, person: Person | None, used: Snapshot) -> bool:
        """True, once, when the rules have come to allow the person whom they last refused."""
        refused = self._refused
        if not (refused and person == refused.person):
            return False
        if self._by_the_rules(replace(refused, reason=Reason.MATCH), used)[1]:
            self._refused = None
        return self._refused is None

    def _by_the_rules(self, outcome: Outcome, used: Snapshot) -> tuple[Outcome, Admission | None]:
        if not (outcome.granted and outcome.person):
            return outcome, None
        who, held = outcome.person.id, partial(self._doorway.orders.missing_at, used.read_s)
        if who in self.barred or who in held("erasure"):
            return Outcome(Reason.UNKNOWN, outcome.mode), None
        if who in self.held_back or who in held("suspension"):
            return replace(outcome, reason=Reason.SUSPENDED), None
        try:
            config, own = self._doorway.journal.config, terms.parse(used.terms.get(who))
            if reason := objection(config, self._doorway.keeper.current(), own):
                return replace(outcome, reason=reason), None
            self._check_deadline()
            return outcome, Admission(outcome.person, own.extra_time, card_of(config, own))
        except Exception as error:
            self._faults.note_failure(error)
            return replace(outcome, reason=Reason.ERROR), None

    def _show(self, signal: Signal) -> None:
        if self._doorway.door:
            self._doorway.door.show(signal)
