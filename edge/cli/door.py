"""`nightgate door`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile, never_suspend, new_app
from edge.config import Config, load_config
from edge.errors import InputError, NightgateError, NotRunningError, StoreError
from edge.operations.control import ask
from edge.operations.last_config import config_in_force, forget_config
from edge.operations.latches import set_latch
from edge.store.database import FILE_NAME
from edge.values import Latch

app = new_app("Test the door's wiring, unlock it, or lock it down.")

CardNumber = Annotated[
    str | None, typer.Option(metavar="[FACILITY:]NUMBER", help="Send this card to the panel.")
]


@app.command("test")
def walk(config: ConfigFile = None) -> None:
    """Walk through the wiring, one part at a time. Exits 1 if a part fails."""
    from edge.cli.door_test import walk_through
    from edge.daemon.door.standalone import door_at_hand

    settings = load_config(config)
    never_suspend()
    with door_at_hand(settings):
        raise typer.Exit(not walk_through(settings))


@app.command()
def unlock(card: CardNumber = None, config: ConfigFile = None) -> None:
    """Have the running terminal unlock once. This is logged."""
    ask(load_config(config), "unlock", card=card)
    print("The card number was sent." if card else "Unlocked.")


@app.command()
def lockdown(config: ConfigFile = None) -> None:
    """Let nobody in until `release`, restarts included. The way out stays free."""
    settings = _of_a_terminal(config)
    try:
        # The running terminal obeys even if the disk cannot save it.
        unsaved, unheard = ask(settings, "lockdown"), ""
    except NightgateError:
        set_latch(settings, "lockdown", on=True)
        unsaved, unheard = None, " No running terminal answered: check with `nightgate status`."
    if unsaved:
        raise StoreError(unsaved)
    print(f"The terminal in {settings.terminal.state} is locked down.{unheard}")


@app.command()
def release(config: ConfigFile = None) -> None:
    """End a lockdown."""
    settings = _of_a_terminal(config)
    state = "is no longer" if _lift(settings, "lockdown") else "was not"
    print(f"The terminal in {settings.terminal.state} {state} locked down.")


@app.command()
def clear_tamper(config: ConfigFile = None) -> None:
    """Let faces unlock again. Check the housing, and close it, first."""
    settings = _of_a_terminal(config)
    if _lift(settings, "tamper"):
        print("The tamper alarm is cleared. It returns if the housing is still open.")
    else:
        print(f"The terminal in {settings.terminal.state} has no tamper alarm.")


@app.command()
def off(config: ConfigFile = None) -> None:
    """Switch the relay and the illuminator off. systemd runs this whenever the daemon has ended."""
    from edge.capture.illuminator import switch_off
    from edge.daemon.door.standalone import switch_relay_off

    settings = config_in_force(config)
    with ExitStack() as stack:
        stack.callback(switch_off, settings.cameras)
        if settings.door and settings.door.driver != "osdp":
            switch_relay_off(settings.door)
    forget_config(settings)


def _of_a_terminal(path: Path | None) -> Config:
    """Locking down an empty state folder would look like success."""
    settings = config_in_force(path)
    if not (settings.terminal.state / FILE_NAME).exists():
        raise InputError(
            f"There is no terminal in {settings.terminal.state}, so nothing was done. Name its "
            "configuration with --config."
        )
    return settings


def _lift(settings: Config, latch: Latch) -> bool:
    try:
        return bool(ask(settings, "lift", latch=latch))
    except NotRunningError:
        return set_latch(settings, latch, on=False)
