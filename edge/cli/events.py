"""`nightgate events`."""

from __future__ import annotations

import sys
from datetime import datetime, tzinfo
from itertools import chain
from typing import Annotated

import typer

from edge.cli.shell import AsJson, ConfigFile
from edge.config import Config, load_config
from edge.errors import InputError
from edge.operations.history import (
    DECISIONS,
    TYPES,
    Search,
    csv_lines,
    export_events,
    known_reasons,
    read_events,
)
from edge.store.events import MAX_EVENTS, Event


def events(
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help='2027-01-04, "2027-01-04 21:30", today, 24h or 7d.'),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Likewise. A date includes that day.")
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="ID_OR_NAME")] = None,
    kind: Annotated[str | None, typer.Option("--type", metavar="|".join(TYPES))] = None,
    reason: Annotated[str | None, typer.Option(help="Such as unknown_person.")] = None,
    decision: Annotated[str | None, typer.Option(metavar="|".join(DECISIONS))] = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=MAX_EVENTS, metavar="N", help="Only the newest N.")
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")] = False,
    config: ConfigFile = None,
) -> None:
    """Show the event log, oldest first."""
    if as_json and as_csv:
        raise InputError("Give --json or --csv, not both.")
    settings, wanted = load_config(config), Search(since, until, person, kind, reason, decision)
    found = (export_events if as_csv else read_events)(settings, last, wanted)
    if first := next(found, None):
        found = chain([first], found)
    else:
        print(_why_none(settings, wanted), file=sys.stderr)
    if as_csv:
        sys.stdout.buffer.writelines(line.encode() for line in csv_lines(settings, found))
    elif as_json:
        sys.stdout.writelines(f"{event.to_json()}\n" for event in found)
    else:
        zone = settings.clock.time_zone
        sys.stdout.writelines(f"{_line(event, zone)}\n" for event in found)


def _why_none(settings: Config, wanted: Search) -> str:
    if not (reasons := known_reasons(settings)):
        return f"No events yet in {settings.terminal.state}."
    hint = f" The log has these reasons: {', '.join(reasons)}." if wanted.reason else ""
    return f"No event in {settings.terminal.state} matches.{hint}"


def _line(event: Event, zone: tzinfo) -> str:
    details = event.details
    local_time = datetime.fromisoformat(event.time).astimezone(zone)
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
    notes.append(f"count {details['count']}" if "count" in details else None)
    notes.append("time not trusted" if details.get("clock_trusted") is False else None)
    notes.append("replayed" if details.get("replayed") else None)
    return (
        f"{local_time:%Y-%m-%d %H:%M:%S}  {details.get('decision', event.type)!s:8}  "
        f"{details['reason']!s:21}  {', '.join(str(note) for note in notes if note)}"
    ).rstrip()
