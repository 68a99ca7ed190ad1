"""`nightgate calibrate`."""

from __future__ import annotations

from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import load_config
from edge.errors import InputError


def calibrate(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and change nothing.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last calibration.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Erase the kept pairs.")] = False,
    config: ConfigFile = None,
) -> None:
    """Measure false matches at this site, and refit night matching to its cameras."""
    from edge.operations.calibrate import run
    from edge.pipeline import Pipeline

    settings = load_config(config)
    if dry_run + undo + forget > 1:
        raise InputError("--dry-run, --undo and --forget each stand alone. Give one at a time.")
    if undo:
        left = "The one before it is" if run.undo(settings) else "The bundle's own settings are"
        print(f"The last calibration is undone. {left} in force.")
    elif forget:
        print(f"Pairs erased from {settings.terminal.state}: {run.forget_pairs(settings)}.")
    else:
        print(run.calibrate(settings, Pipeline(settings), dry_run))
