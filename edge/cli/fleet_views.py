"""`nightgate fleet`: looking at it."""

from __future__ import annotations

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edge.cli.fleet import give
from edge.cli.shell import AsJson, ConfigFile, printable
from edge.config import Config, load_config
from edge.errors import BrokerError, InputError, OldStoreError

if TYPE_CHECKING:
    from rich.table import Table

    from edge.mqtt.overview import Overview, Seen

REDRAW_S = 1.0


def status(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="One, in full.")] = None,
    ask: Annotated[
        bool, typer.Option("--ask", help="First have it report, by the status command.")
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Do not keep the table live.")] = False,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show every terminal, and which have yet to apply a revocation."""
    from rich.console import Console

    from edge.cli.status import print_status
    from edge.mqtt.operator import as_operator
    from edge.mqtt.overview import Overview

    settings = load_config(config)
    if ask:
        give(settings, "status", [name] if name else None, sys.stderr)
    if sys.stdout.isatty() and not (once or name or as_json):
        _keep_live(settings)
        return
    _refill(settings)
    with as_operator(settings) as (master, connection):
        overview = Overview(master, connection)
        if name and name not in overview.terminals:
            raise InputError(f"{name!r} is not in the fleet. Leave it out to see them all.")
        chosen = [overview.terminals[name]] if name else list(overview.terminals.values())
        if as_json:
            for seen in chosen:
                print(json.dumps(_record(overview, seen)))
        else:
            Console(width=None if sys.stdout.isatty() else 200).print(_table(overview, chosen))
            if name and (last := chosen[0].telemetry):
                print_status(last.model_copy(update=dict(chosen[0].state or {})))


def people(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show whom the fleet lets in where, and each revocation that is not yet applied everywhere."""
    from edge.mqtt.operator import as_operator
    from edge.mqtt.overview import Overview
    from edge.operations.people import list_people
    from edge.operations.rules import describe_terms

    settings = load_config(config)
    _refill(settings)
    with as_operator(settings) as (master, connection):
        overview, rules = Overview(master, connection), master.rules().rules
    reached: dict[tuple[str, ...], list[str]] = {}
    for person in list_people(settings):
        if (groups := person.terms.groups) not in reached:
            reached[groups] = [t for t in overview.terminals if rules.hours_at(t, person.terms)]
        record = {"id": person.id, "name": person.name, "terminals": reached[groups]}
        count = f"{len(reached[groups])}/{len(overview.terminals)} terminals"
        line = f"{person.id}  {count}  {person.name}  {describe_terms(person.terms)}".rstrip()
        print(json.dumps(record) if as_json else line)
    if late := [name for name, seen in overview.terminals.items() if not overview.is_in_step(seen)]:
        print(f"These have yet to apply some changes: {', '.join(late)}", file=sys.stderr)
    behind = defaultdict(list)
    for terminal, seen in overview.terminals.items():
        for person_id in overview.unapplied(seen):
            behind[person_id].append(terminal)
    for person_id, terminals in behind.items():
        line = f"{person_id}  REVOKED, but not yet at: {', '.join(terminals)}"
        print(
            json.dumps({"id": person_id, "revoked": True, "not_yet_at": terminals})
            if as_json
            else line
        )


def events(
    session: Annotated[
        str,
        typer.Option(
            "--resume",
            metavar="NAME",
            help="Have the broker keep events between runs under this name, for a week.",
        ),
    ] = "",
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Print every terminal's events as they come, until Ctrl-C."""
    from edge.mqtt.feed import fleet_events

    with suppress(KeyboardInterrupt):
        for event in fleet_events(load_config(config), session):
            print(json.dumps(event) if as_json else printable(_event_line(event)), flush=True)


def _event_line(event: dict[str, Any]) -> str:
    notes = [event.get(key) for key in ("reason", "person", "how", "by", "message")]
    notes.append("unlocked" if event.get("unlocked") else None)
    what, told = event.get("decision", event["type"]), ", ".join(map(str, filter(None, notes)))
    return f"{event['time']}  {event['terminal']}  {what:8}  {told}"


def _record(overview: Overview, seen: Seen) -> dict[str, object]:
    reports = (each.model_dump(mode="json") for each in (seen.telemetry, seen.state) if each)
    return {
        **{key: value for report in reports for key, value in report.items()},
        "terminal": seen.member.id,
        "online": seen.online,
        "in_step": overview.is_in_step(seen),
        "revocations_not_applied": overview.unapplied(seen),
    }


def _table(overview: Overview, chosen: list[Seen]) -> Table:
    from rich.table import Table
    from rich.text import Text

    heads = ("Terminal", "Link", "Door", "Armed", "People", "Outbox", "List", "Trouble")
    table = Table(*heads, box=None, pad_edge=False)
    rows = [_row(overview, seen) for seen in chosen]
    # Those in trouble first, since hundreds do not fit on a screen.
    for row in sorted(rows, key=lambda row: not row[-1]):
        table.add_row(*(Text(printable(cell)) for cell in row), style="red" if row[-1] else None)
    return table


def _row(overview: Overview, seen: Seen) -> list[str]:
    from edge.cli.status import describe_door

    state, last, unapplied = seen.state, seen.telemetry, len(overview.unapplied(seen))
    link = {True: "online", False: "offline", None: "never seen"}[seen.online]
    trouble = [f"revocations not applied: {unapplied}"] * bool(unapplied)
    trouble += ["changes not applied"] * (not unapplied and not overview.is_in_step(seen))
    trouble += [link] * (not seen.online) + ([*state.latches, *state.faults] if state else [])
    return [
        seen.member.id,
        link,
        describe_door(state.door) if state and seen.online else "?",
        (" ".join(state.armed) or "no") if state else "?",
        str(last.people) if last else "?",
        str(last.backlog) if last else "?",
        "in step" if overview.is_in_step(seen) else "behind",
        ", ".join(trouble),
    ]


def _refill(settings: Config) -> None:
    """A broker that crashed may have forgotten a change, and looking should mend that."""
    from edge.mqtt.sync import sync

    try:
        sync(settings)
    except OldStoreError as error:
        print(error, file=sys.stderr)


def _keep_live(settings: Config) -> None:
    from rich.live import Live
    from rich.text import Text

    from edge.mqtt.operator import as_operator
    from edge.mqtt.overview import Overview

    with suppress(KeyboardInterrupt), Live(auto_refresh=False) as live:
        while True:
            try:
                _refill(settings)
                with as_operator(settings) as (master, connection):
                    for table in _tables(Overview(master, connection)):
                        live.update(table, refresh=True)
            except BrokerError as error:
                live.update(Text(f"{error} Trying again."), refresh=True)
                time.sleep(REDRAW_S)


def _tables(overview: Overview) -> Iterator[Table]:
    while True:
        overview.read_store()
        yield _table(overview, list(overview.terminals.values()))
        drawn_s = time.monotonic()
        while time.monotonic() - drawn_s < REDRAW_S:
            overview.listen()
