"""`nightgate inspect`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.choices import sources
from edge.cli.shell import AsJson, ConfigFile
from edge.config import load_config
from edge.errors import InputError
from edge.values import Band, Observation


def inspect(
    vis: Annotated[Path | None, typer.Option(help="A visible picture, or a folder.")] = None,
    nir: Annotated[Path | None, typer.Option(help="A NIR picture, or a folder.")] = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Put each picture, or pair, through every check. Opens no door."""
    from edge.operations.inspection import inspect_pictures

    unreadable = False
    for paths, seen in inspect_pictures(load_config(config), sources(vis, nir)):
        if isinstance(seen, InputError):
            unreadable = True
            print(f"Error: {seen}", file=sys.stderr)
        else:
            print(json.dumps(_record(paths, seen)) if as_json else _line(paths, seen), flush=True)
    if unreadable:
        raise typer.Exit(2)


def _record(paths: dict[Band, Path], seen: Observation) -> dict[str, object]:
    return {
        "file": str(paths.get("vis") or paths["nir"]),
        "face": seen.place is not None,
        "live": seen.live,
        "liveness": round(seen.liveness, 4),
        "person": seen.person.name if seen.person else None,
        "similarity": None if seen.similarity is None else round(seen.similarity, 4),
        "reason": seen.reason.value,
        "hint": seen.reason.hint,
        "mode": seen.mode,
    }


def _line(paths: dict[Band, Path], seen: Observation) -> str:
    notes = [seen.reason.value]
    if seen.place:
        verdict = {True: "live", False: "not live", None: "liveness undecided"}[seen.live]
        notes.append(f"{verdict} ({seen.liveness:.2f})")
    if seen.similarity is not None:
        notes.append(f"{seen.person.name if seen.person else 'no match'} ({seen.similarity:.2f})")
    return f"{' + '.join(map(str, paths.values()))}: {', '.join(notes)}. {seen.reason.hint}"
