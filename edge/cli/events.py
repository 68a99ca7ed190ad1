"""`nightgate events`."""

from __future__ import annotations

import sys
from datetime import datetime
from typing import Annotated

import typer

from edge.cli.shell import AsJson, ConfigFile
from edge.config import load_config
from edge.operations.history import read_events
from edge.store.events import MAX_EVENTS, Event


def events(
    last: Annotated[
        int | None, typer.Option(min=1, max=MAX_EVENTS, metavar="N", help="Only the newest N.")
    ] = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show the event log, oldest first."""
    settings, empty = load_config(config), True
    for event in read_events(settings, last):
        empty = False
        print(event.to_json() if as_json else _line(event))
    if empty:
        print(f"No events yet in {settings.terminal.state}.", file=sys.stderr)


def _line(event: Event) -> str:
    details = event.details
    local_time = datetime.fromisoformat(event.time).astimezone()
    notes = [event.person.name if event.person else None, details.get("message")]
    if event.type == "access":
        notes += [f"mode {details['mode']}"]
    if "unlocked" in details:
        opened = "unlocked" if details["unlocked"] else "stayed locked"
        notes.append("card sent" if details.get("card_sent") else opened)
    if isinstance(modes := details.get("modes"), list):
        notes.append(" ".join(modes))
    notes += [details.get("how"), details.get("bundle"), details.get("by")]
    if "passed" in details:
        notes.append("passed" if details["passed"] else "failed")
    notes.append("replayed" if details.get("replayed") else None)
    return (
        f"{local_time:%Y-%m-%d %H:%M:%S}  {details.get('decision', event.type)!s:8}  "
        f"{details['reason']!s:21}  {', '.join(str(note) for note in notes if note)}"
    ).rstrip()
