"""`nightgate --version`."""

from __future__ import annotations

from typing import Annotated

import typer


def _show(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nightgate {version('nightgate')}")
        raise typer.Exit


def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A face-recognition door terminal that works in the dark."""
