"""`nightgate arm` and `nightgate disarm`."""

from __future__ import annotations

from typing import Annotated

import typer

from edge.cli.choices import ModeChoice
from edge.cli.shell import ConfigFile
from edge.config import Config, load_config
from edge.errors import InputError
from edge.operations import arming
from edge.values import MODES, Mode

OneMode = Annotated[
    ModeChoice | None,
    typer.Argument(
        case_sensitive=False,
        help="both: two bands by day. nir: night. vis: no NIR camera fitted. Default: all three.",
    ),
]


def arm(
    mode: OneMode = None,
    force: Annotated[bool, typer.Option("--force", help="Arm untested. This is logged.")] = False,
    config: ConfigFile = None,
) -> None:
    """Let grants unlock the door."""
    settings = load_config(config)
    if not force:
        raise InputError(
            "Nothing was armed. Run `nightgate commission` to test this terminal against prints "
            "and screens and arm it, or `nightgate arm --force` to arm it untested."
        )
    _show(settings, arming.arm_by_force(settings, [mode.value] if mode else MODES))


def disarm(mode: OneMode = None, config: ConfigFile = None) -> None:
    """Keep watching and reporting, but never unlock."""
    settings = load_config(config)
    _show(settings, arming.disarm(settings, [mode.value] if mode else MODES))


def _show(settings: Config, armed: dict[Mode, str]) -> None:
    # The folder is named because disarming the wrong one would otherwise look like success.
    print(f"Modes of the terminal in {settings.terminal.state}:")
    for mode in MODES:
        print(f"  {mode:4}  " + (f"armed ({armed[mode]})" if mode in armed else "not armed"))
