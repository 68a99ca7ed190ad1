"""`nightgate run` and `nightgate replay`."""

from __future__ import annotations

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.choices import sources
from edge.cli.shell import ConfigFile, never_suspend
from edge.config import load_config
from edge.store.events import Event


def run(config: ConfigFile = None) -> None:
    """Run the terminal on its cameras, until it is stopped. SIGHUP reloads the configuration."""
    reload_asked = threading.Event()
    never_suspend()
    signal.signal(signal.SIGHUP, lambda *_: reload_asked.set())
    from edge.daemon import run as daemon
    from edge.daemon.notify import log_to_journal

    log_to_journal()
    # A service waits for a missing device. Someone at the keyboard would rather hear at once.
    patient = "NOTIFY_SOCKET" in os.environ
    with suppress(KeyboardInterrupt):
        daemon.run(lambda: load_config(config), reload_asked, patient)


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
