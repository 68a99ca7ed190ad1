"""`nightgate bundle`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile, new_app
from edge.config import load_config

app = new_app("Install a bundle of models, go back to the last one, or see which is in use.")

RESTART = "Restart the daemon to run it."


@app.command()
def install(
    folder: Annotated[Path, typer.Argument(help="What `nightgate-export convert` wrote.")],
    config: ConfigFile = None,
) -> None:
    """Test a bundle on this machine, then copy it into the state folder and choose it."""
    from edge.operations import bundles

    print(f"Bundle {bundles.install(load_config(config), folder)} is installed. {RESTART}")


@app.command()
def rollback(config: ConfigFile = None) -> None:
    """Go back to the bundle that was in use before."""
    from edge.operations import bundles

    print(f"Bundle {bundles.roll_back(load_config(config))} is chosen again. {RESTART}")


@app.command()
def show(config: ConfigFile = None) -> None:
    """Test the bundle in use, and show what runs each model."""
    from edge.bundle.loader import Bundle

    bundle = Bundle.of(load_config(config))
    print(f"{bundle.folder}, for target {bundle.manifest.target}")
    for role in bundle.manifest.models:
        print(f"  {role:15} {bundle.load(role).runtime:8} known answer passed")
