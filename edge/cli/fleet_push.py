"""Whatever command changes an operator's store tells the fleet, so that none can be forgotten."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

import typer

from edge.config import Config, load_config
from edge.errors import BrokerError, NightgateError
from edge.operations.fleet.place import is_operator
from edge.store.database import open_database, revision


def sync_afterwards(context: typer.Context, path: Path | None) -> Path | None:
    """A callback for --config. The command itself reports a file that cannot be read."""
    with suppress(NightgateError, OSError):
        config = load_config(path)
        if is_operator(config):
            before = _revision(config)
            context.call_on_close(lambda: _sync_if_changed(config, before))
    return path


def _revision(config: Config) -> int:
    with open_database(config.terminal.state) as database:
        return revision(database)


def _sync_if_changed(config: Config, before: int) -> None:
    if _revision(config) == before:
        return
    from edge.mqtt.sync import sync

    try:
        if sync(config):
            print("Sent to the fleet. `nightgate fleet status` shows who has it.", file=sys.stderr)
    except BrokerError as error:
        raise BrokerError(
            f"The change is saved here, but NO TERMINAL HAS IT. {error} "
            "Then run `nightgate fleet sync`."
        ) from error
