"""The steps of `nightgate door test`."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator

from edge.cli.shell import prompt
from edge.config import Config
from edge.config.door import DoorConfig, Input
from edge.errors import InputError
from edge.operations.control import ask
from edge.operations.status import DoorStatus
from firmware_bridge.board import POLL_S, Signal

CONNECT_S, SWITCH_S, SIGNAL_S = 5.0, 30.0, 1.5

Finding = tuple[str, str | None]
"""A part, and its fix if it failed."""

_SWITCHES: dict[Input, tuple[str, str, str]] = {
    "contact": ("Shut the door.", "Press the exit button, and open the door.", "Shut it again."),
    "exit": ("Leave the exit button alone.", "Hold the exit button down.", "Let it go."),
    "reader": ("Leave the card reader alone.", "Show it a valid card.", "Wait for it to relock."),
    "tamper": ("Close the housing.", "Open the housing.", "Close it again."),
}


def walk_through(config: Config) -> bool:
    """Stops at the first failure, since each part leans on those before it."""
    for part, fix in _findings(config, config.door) if config.door else ():
        print(f"{'FAILED' if fix else 'ok':6}  {part}" + (f". {fix}" if fix else ""), flush=True)
        if fix:
            return False
    if config.door and config.door.inputs.tamper is not None:
        print("That raised the tamper alarm. Clear it: nightgate door clear-tamper")
    return True


def _findings(config: Config, door: DoorConfig) -> Iterator[Finding]:
    is_there = _comes_true(config, lambda status: status.connected, CONNECT_S)
    yield "The board is there", None if is_there else "`nightgate status` names the fault."
    yield from [_card(config)] if door.card_bits else _relay(config, door)
    if door.driver == "controller":
        prompt("Watch the controller's light, and listen. Press Enter.")
        for signal in Signal:
            print(f"  {signal.value}", file=sys.stderr)
            ask(config, "show", signal=signal.value)
            time.sleep(SIGNAL_S)
        yield _asked("Light and buzzer", "Did all three show?", "See docs/controller.md for pins.")
    for name in _SWITCHES:
        if name in door.inputs.wired:
            yield _switch(config, name)
    if not door.card_bits:
        yield _asked(
            "The way out",
            "Does the exit release the lock by its own wires, with the terminal's power off?",
            "Wire exit and fire release straight to the lock: see docs/wiring.md.",
        )


def _relay(config: Config, door: DoorConfig) -> Iterator[Finding]:
    yield _asked(
        "Locked at rest, and through start-up",
        "Is the door locked, and did the relay stay still just now?",
        "Use NC for a fail-safe lock and NO for a fail-secure one. On gpio, check active_low.",
    )
    prompt(f"Stand by the door. Press Enter to unlock it for {door.unlock_s:g} s.")
    try:
        ask(config, "unlock")
    except InputError as error:
        yield "Unlocking", str(error)
    yield _asked(
        "Unlocking", "Did it unlock?", "Check the relay's number, and the lock's own supply."
    )
    _comes_true(config, lambda status: not status.unlocked, door.unlock_s + 1)
    yield _asked(
        "Relocking", "Has it locked again?", "The relay may be stuck: fit a diode across the lock."
    )


def _card(config: Config) -> Finding:
    try:
        ask(config, "unlock", card=prompt("Type a card that the panel knows, such as 18:12345:"))
    except InputError as error:
        return "Card numbers", str(error)
    fix = "Check the panel's card format and facility code. On Wiegand, D0 and D1 may be swapped."
    return _asked("Card numbers", "Did the panel show that number?", fix)


def _switch(config: Config, name: Input) -> Finding:
    part = f"The {name} input"
    rest, action, back = _SWITCHES[name]
    prompt(f"{rest} Then press Enter.")
    for instruction, active in (("", False), (action, True), (back, False)):
        print(instruction, file=sys.stderr, flush=True, end="\n" if instruction else "")
        wait_s = SWITCH_S if instruction else 1.0
        if not _comes_true(config, lambda status: status.inputs.get(name) is active, wait_s):  # noqa: B023
            invert = "" if instruction else f' If its switch is the other kind, invert "{name}".'
            return part, f"Check its wires, and its number in [door.inputs].{invert}"
    return part, None


def _asked(part: str, question: str, fix: str) -> Finding:
    while (answer := prompt(f"{question} [y/n]").lower()) not in ("y", "yes", "n", "no"):
        pass
    return part, None if answer.startswith("y") else fix


def _comes_true(config: Config, condition: Callable[[DoorStatus], bool], seconds: float) -> bool:
    deadline_s = time.monotonic() + seconds
    while not condition(DoorStatus.model_validate(ask(config, "door"))):
        if time.monotonic() > deadline_s:
            return False
        time.sleep(POLL_S)
    return True
