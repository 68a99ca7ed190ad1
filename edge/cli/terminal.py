"""`nightgate run` and `nightgate replay`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.choices import sources
from edge.cli.shell import ConfigFile, never_suspend
from edge.config import load_config
from edge.store.events import Event


def run(config: ConfigFile = None) -> None:
    """Run the terminal on its cameras, until it is stopped."""
    from edge.daemon import run as daemon

    never_suspend()
    # Events go to the store and the broker only: erasure could not reach names in a system log.
    with suppress(KeyboardInterrupt):
        daemon.run(load_config(config), on_event=lambda _: None)


def replay(
    vis: Annotated[Path | None, typer.Option(help="Visible frames: a folder or a video.")] = None,
    nir: Annotated[Path | None, typer.Option(help="NIR frames: a folder or a video.")] = None,
    config: ConfigFile = None,
) -> None:
    """Run the terminal on recorded frames, with the configured door and broker."""
    from edge.daemon import run as daemon

    never_suspend()
    daemon.replay(load_config(config), sources(vis, nir), _print_event)


def _print_event(event: Event) -> None:
    # A reader that has gone away, as `head` does, must not keep events from the store.
    with suppress(BrokenPipeError):
        print(event.to_json(), flush=True)
