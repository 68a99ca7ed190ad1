"""`nightgate demo`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import load_config


def demo(
    camera: Annotated[
        str | None,
        typer.Option(metavar="N", help="Go live on this webcam: a number, or a device's path."),
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, help="How long the live demo watches.")] = 30,
    picture: Annotated[Path, typer.Option(help="Where to draw the visits.")] = Path(
        "nightgate-demo.png"
    ),
    config: ConfigFile = None,
) -> None:
    """Try the whole terminal, with no hardware. Touches no real state, door or broker."""
    from edge.bundle.installed import bundle_in_use
    from edge.demo.live import live_demo
    from edge.demo.simulated import simulated_demo

    settings = load_config(config)
    models = settings.with_bundle(bundle_in_use(settings)).models
    if camera is not None:
        device = f"/dev/video{camera}" if camera.isdigit() else camera
        live_demo(models, Path(device), seconds, picture)
    elif not simulated_demo(models, picture):
        raise typer.Exit(1)
