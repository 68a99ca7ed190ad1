"""`nightgate commission`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.choices import BandChoice
from edge.cli.shell import ConfigFile, prompt
from edge.config import load_config
from edge.errors import InputError
from edge.values import Band


def commission(
    live: Annotated[Path | None, typer.Option(metavar="DIR", help="Recordings of people.")] = None,
    attack: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Recordings of prints and screens.")
    ] = None,
    band: Annotated[
        BandChoice | None,
        typer.Option(case_sensitive=False, help="nir: only the night mode. vis: only the day's."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the stored samples, unencrypted.")
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Erase the samples and the adaptation, and disarm.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Adapt liveness to this site, test it, and arm each mode that passes. Exits 1 if one fails."""
    from edge.daemon.guided import commission_on_cameras
    from edge.operations.commission import run
    from edge.pipeline import Pipeline

    settings = load_config(config)
    chosen: Band | None = band.value if band else None
    if (live is None) != (attack is None):
        raise InputError("Give both --live and --attack, or neither to use the cameras.")
    if bool(live or band) + bool(export) + forget > 1:
        raise InputError("--export and --forget each stand alone. Run them one at a time.")
    if export:
        print(f"Wrote {run.export_samples(settings, export)} pictures of faces to {export}.")
    elif forget:
        disarmed = ", ".join(run.forget(settings)) or "no mode"
        print(f"No samples are left in {settings.terminal.state}. Disarmed: {disarmed}.")
    elif live and attack:
        result = run.commission_from_folders(settings, Pipeline(settings), live, attack, chosen)
        raise typer.Exit(not _show(result.report, result.path, result.passed))
    else:
        results = commission_on_cameras(settings, chosen, _ask)
        passes = [_show(each.report, each.path, each.phase == "passed") for each in results]
        raise typer.Exit(not all(passes))


def _show(report: str, path: Path | None, passed: bool) -> bool:
    print(report, flush=True)
    print(f"This report is saved as {path}", file=sys.stderr)
    return passed


def _ask(step: str) -> None:
    prompt(f"{step} Then press Enter.")
