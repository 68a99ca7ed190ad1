"""The door, as a state machine. Times are monotonic seconds, so no clock step alters a pulse."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

from edge.config.door import DoorConfig, Input
from edge.values import Person

# A latch takes a moment to catch, and a closing door bounces.
GRACE_S = 1.0
EXTRA_TIME_FACTOR = 2
NEVER = -math.inf

Happening = Literal[
    "entry_taken", "entry_not_taken", "exit_requested", "forced_open", "held_open", "door_secured"
]


@dataclass(frozen=True)
class Notice:
    happening: Happening
    person: Person | None = None


@dataclass(frozen=True)
class Entry:
    """Someone who has been let in, and has yet to open the door."""

    person: Person | None
    until_s: float


@dataclass(frozen=True)
class DoorState:
    entry_until_s: float = NEVER
    exit_until_s: float = NEVER
    """The two pulses are kept apart, since a lockdown ends only the first."""
    valid_until_s: float = NEVER
    """An opening before this is not forced."""
    waiting: tuple[Entry, ...] = ()
    held_at_s: float = NEVER
    """If it is open then, it is held."""
    forced: bool = False
    held: bool = False
    active: frozenset[Input] | None = None
    """The inputs that are away from rest: `contact` while the door is open. None if unknown."""

    @property
    def is_open(self) -> bool:
        return "contact" in (self.active or ())

    def relock_at_s(self, now_s: float) -> float | None:
        """None if the door is to be locked now."""
        until_s = max(self.entry_until_s, self.exit_until_s)
        return until_s if until_s > now_s else None


def admit(
    door: DoorState, config: DoorConfig, person: Person | None, extra_time: bool, now_s: float
) -> DoorState:
    pulse_s = max(config.unlock_s, config.long_unlock_s if extra_time else 0)
    door = replace(door, entry_until_s=max(door.entry_until_s, now_s + pulse_s))
    return expect(door, config, person, extra_time, now_s)


def expect(
    door: DoorState, config: DoorConfig, person: Person | None, extra_time: bool, now_s: float
) -> DoorState:
    """Someone is about to come in, whether we or a panel unlocked for them."""
    until_s = max(door.entry_until_s, now_s + config.unlock_s) + GRACE_S
    held_at_s = now_s + config.held_open_s * (EXTRA_TIME_FACTOR if extra_time else 1)
    watched = (Entry(person, until_s),) if config.inputs.contact is not None else ()
    return replace(
        door,
        valid_until_s=max(door.valid_until_s, until_s),
        held_at_s=max(door.held_at_s, held_at_s),
        waiting=door.waiting + watched,
    )


def lock_down(door: DoorState) -> DoorState:
    return replace(door, entry_until_s=NEVER)


def lose_board(door: DoorState) -> DoorState:
    """No pulse is taken up again when the board is back, and no switch counts as newly pressed."""
    return replace(door, entry_until_s=NEVER, exit_until_s=NEVER, active=None, waiting=())


def sense(
    door: DoorState, config: DoorConfig, active: frozenset[Input], now_s: float
) -> tuple[DoorState, list[Notice]]:
    """One reading of the inputs. Call it often, for it also lets time pass."""
    before, notices = door.active, []
    door = replace(door, active=active)
    if before is not None and "exit" in active - before:
        notices.append(Notice("exit_requested"))
        if config.exit_unlocks:
            door = replace(door, exit_until_s=now_s + config.unlock_s)
    if active & {"exit", "reader"}:
        door = replace(
            door, valid_until_s=max(door.valid_until_s, now_s + config.unlock_s + GRACE_S)
        )
    was_open = "contact" in (before or ())
    if door.is_open and not was_open:
        door = replace(door, held_at_s=max(door.held_at_s, now_s + config.held_open_s))
        # Found open at start, it may have been opened for any good reason.
        if before is not None and now_s > door.valid_until_s:
            door, notices = replace(door, forced=True), [*notices, Notice("forced_open")]
    elif not door.is_open and (was_open or door.forced or door.held):
        notices += [Notice("door_secured")] * (door.forced or door.held)
        door = DoorState(valid_until_s=now_s + GRACE_S, active=active, waiting=door.waiting)
    if door.is_open and not door.held and now_s >= door.held_at_s:
        door, notices = replace(door, held=True), [*notices, Notice("held_open")]
    return _settle_entries(door, notices, now_s)


def _settle_entries(
    door: DoorState, notices: list[Notice], now_s: float
) -> tuple[DoorState, list[Notice]]:
    late = [Notice("entry_not_taken", each.person) for each in door.waiting if each.until_s < now_s]
    waiting = tuple(each for each in door.waiting if each.until_s >= now_s)
    taken = [Notice("entry_taken", each.person) for each in waiting if door.is_open]
    return replace(door, waiting=() if door.is_open else waiting), [*notices, *late, *taken]
