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
_EXCUSES = frozenset[Input]({"exit", "reader"})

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
    held_at_s: float
    found_it_open: bool


@dataclass(frozen=True)
class DoorState:
    entry_until_s: float = NEVER
    exit_until_s: float = NEVER
    """The two pulses are kept apart, since a lockdown ends only the first."""
    is_used: bool = False
    """Whether the door has opened since the newest pulse began. If so, it relocks as it shuts."""
    valid_until_s: float = NEVER
    """An opening before this is not forced, whether or not anyone is waiting."""
    pressed_s: float = NEVER
    """When the exit button or the card reader last became active."""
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
    until_s = max(door.entry_until_s, now_s + _pulse_s(config, extra_time))
    door = replace(door, entry_until_s=until_s, is_used=False)
    return expect(door, config, person, extra_time, now_s)


def expect(
    door: DoorState, config: DoorConfig, person: Person | None, extra_time: bool, now_s: float
) -> DoorState:
    """Someone is about to come in, whether we or a panel unlocked for them."""
    if config.inputs.contact is None:
        return door
    until_s = now_s + _pulse_s(config, extra_time) + GRACE_S
    held_at_s = now_s + config.held_open_s * (EXTRA_TIME_FACTOR if extra_time else 1)
    entry = Entry(person, until_s, held_at_s, door.is_open)
    if door.is_open:
        door = replace(door, held_at_s=max(door.held_at_s, held_at_s))
    return replace(door, waiting=(*door.waiting, entry))


def lock_down(door: DoorState, now_s: float) -> DoorState:
    cut = (replace(each, until_s=min(each.until_s, now_s + GRACE_S)) for each in door.waiting)
    return replace(door, entry_until_s=NEVER, waiting=tuple(cut))


def lose_board(door: DoorState) -> DoorState:
    """No pulse is taken up again when the board is back, and no switch counts as newly pressed."""
    return replace(door, entry_until_s=NEVER, exit_until_s=NEVER, active=None, waiting=())


def sense(
    door: DoorState, config: DoorConfig, active: frozenset[Input], now_s: float
) -> tuple[DoorState, list[Notice]]:
    """One reading of the inputs. Call it often, for it also lets time pass."""
    before, was_open = door.active, door.is_open
    door, late = _give_up_on_entries(replace(door, active=active), now_s)
    door, notices = _switches(door, config, active - (active if before is None else before), now_s)
    if door.is_open and not was_open:
        # Found open at start, it may have been opened for any good reason.
        door, moved = _opened(door, config, now_s, is_seen=before is not None)
    elif not door.is_open and (was_open or door.forced or door.held):
        door, moved = _shut(door, now_s)
    else:
        moved = []
    if door.is_open and not door.held and now_s >= door.held_at_s:
        door, moved = replace(door, held=True), [*moved, Notice("held_open")]
    return door, [*late, *notices, *moved]


def _pulse_s(config: DoorConfig, extra_time: bool) -> float:
    return max(config.unlock_s, config.long_unlock_s if extra_time else 0)


def _give_up_on_entries(door: DoorState, now_s: float) -> tuple[DoorState, list[Notice]]:
    """Whoever found the door open may have walked in, so nothing is said of them."""
    late = [each for each in door.waiting if each.until_s < now_s and not each.found_it_open]
    waiting = tuple(each for each in door.waiting if each.until_s >= now_s)
    return replace(door, waiting=waiting), [Notice("entry_not_taken", e.person) for e in late]


def _switches(
    door: DoorState, config: DoorConfig, pressed: frozenset[Input], now_s: float
) -> tuple[DoorState, list[Notice]]:
    if pressed & _EXCUSES:
        door = replace(door, pressed_s=now_s)
    # One that is stuck must not silence the alarm for ever.
    if _EXCUSES & (door.active or frozenset()) and now_s - door.pressed_s <= config.held_open_s:
        door = replace(door, valid_until_s=now_s + config.unlock_s + GRACE_S)
    if "exit" in pressed and config.exit_unlocks:
        door = replace(door, exit_until_s=now_s + config.unlock_s, is_used=False)
    return door, [Notice("exit_requested")] * ("exit" in pressed)


def _opened(
    door: DoorState, config: DoorConfig, now_s: float, is_seen: bool
) -> tuple[DoorState, list[Notice]]:
    is_valid = door.waiting or door.relock_at_s(now_s) or now_s <= door.valid_until_s
    is_forced = is_seen and not is_valid
    notices = [Notice("entry_taken", each.person) for each in door.waiting]
    held_at_s = max([now_s + config.held_open_s, *(each.held_at_s for each in door.waiting)])
    door = replace(
        door, is_used=True, waiting=(), held_at_s=held_at_s, forced=door.forced or is_forced
    )
    return door, notices + [Notice("forced_open")] * is_forced


def _shut(door: DoorState, now_s: float) -> tuple[DoorState, list[Notice]]:
    """A pulse that began as the door swung shut is the next person's, and stays."""
    notices = [Notice("door_secured")] * (door.forced or door.held)
    if door.is_used:
        door = replace(door, entry_until_s=NEVER, exit_until_s=NEVER, valid_until_s=NEVER)
    valid_until_s = max(door.valid_until_s, now_s + GRACE_S)
    return replace(door, valid_until_s=valid_until_s, forced=False, held=False), notices
