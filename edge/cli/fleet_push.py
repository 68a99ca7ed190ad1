"""Whatever command changes an operator's store tells the fleet, so that none can be forgotten."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

import typer

from edge.config import Config, load_config
from edge.errors import BrokerError, NightgateError, OldStoreError
from edge.operations.fleet.place import is_operator
from edge.store.database import open_database, revision

_CHANGING = ("people", "groups", "holidays", "privacy")


def sync_afterwards(context: typer.Context, path: Path | None) -> Path | None:
    """A callback for --config. The command itself reports a file that cannot be read."""
    if context.parent and context.parent.info_name in _CHANGING:
        with suppress(NightgateError, OSError):
            if is_operator(config := load_config(path)):
                before = _revision(config)
                context.call_on_close(lambda: _revision(config) != before and push(config))
    return path


def push(config: Config) -> bool:
    """Returns whether there was anything to send."""
    from edge.mqtt.sync import sync

    try:
        count = sync(config)
    except (BrokerError, OldStoreError) as error:
        again = " Then run `nightgate fleet sync`." if isinstance(error, BrokerError) else ""
        raise type(error)(f"That is saved here, but NO TERMINAL HAS IT. {error}{again}") from error
    if count:
        print("Sent to the broker. `nightgate fleet status` shows who has it.", file=sys.stderr)
    return count > 0


def _revision(config: Config) -> int:
    with open_database(config.terminal.state) as database:
        return revision(database)
