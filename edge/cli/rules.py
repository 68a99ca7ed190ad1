"""`nightgate groups`, `holidays` and `clock`."""

from __future__ import annotations

import difflib
import json
import sys
from typing import Annotated

import typer

from edge.access.schedule import nights
from edge.cli.shell import AsJson, ConfigFile, new_app
from edge.config import load_config
from edge.errors import InputError
from edge.operations import rules
from edge.operations.clock import local_now
from edge.operations.dates import read_date

groups = new_app("Say when, and at which terminals, each group of people may come in.")
holidays = new_app("Name the days on which holiday hours replace the weekday's.")
clock = new_app("See whether the time is trusted, or vouch for it.")


@groups.command("set")
def set_group(
    name: str,
    hours: Annotated[
        list[str] | None,
        typer.Option(help='Such as "Mon-Fri 08:00-18:00, Sat 22:00-06:00". At first: always.'),
    ] = None,
    terminals: Annotated[
        str | None,
        typer.Option(metavar="IDS", help='In a fleet, such as "north-*,dock". At first: all.'),
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Make a group, or change one."""
    changes: dict[str, object] = {} if hours is None else {"hours": "; ".join(hours)}
    if terminals is not None:
        changes["terminals"] = tuple(terminals.replace(",", " ").split())
    settings = load_config(config)
    before = rules.read_rules(settings)[0].groups
    name, group = rules.set_group(settings, name, changes)
    print(f"{'Changed' if name in before else 'New group'} {name}: {rules.describe_group(group)}")
    for near in [] if name in before else difflib.get_close_matches(name, before, 1, 0.8):
        print(f"The group {near} is as it was.", file=sys.stderr)
    for night in nights(group.hours):
        print(f"That includes {night}.", file=sys.stderr)


@groups.command("list")
def list_groups(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show each group, with its hours and its size."""
    settings = load_config(config)
    found, sizes = rules.read_rules(settings)
    for name, group in sorted(found.groups.items()):
        record = {"name": name, **dict(group), "people": sizes.get(name, 0)}
        line = f"{name} ({record['people']}): {rules.describe_group(group)}"
        print(json.dumps(record) if as_json else line)
    if not found.groups:
        print(f"There are no groups in {settings.terminal.state}.", file=sys.stderr)


@groups.command("remove")
def remove_group(name: str, config: ConfigFile = None) -> None:
    """Remove a group that has no people."""
    print(f"Removed the group {rules.remove_group(load_config(config), name)}.")


@holidays.command("add")
def add_holiday(
    day: str, name: Annotated[str, typer.Argument()] = "Holiday", config: ConfigFile = None
) -> None:
    """Make a day, such as 2027-12-25, a holiday."""
    if not any(letter.isalpha() for letter in name):
        raise InputError(f"{name!r} is no name for a holiday. Add each day by itself.")
    rules.set_holiday(load_config(config), read_date(day), name)
    print(f"{read_date(day):%A %Y-%m-%d} is a holiday.")


@holidays.command("list")
def list_holidays(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show the holidays."""
    settings = load_config(config)
    days = rules.read_rules(settings)[0].holidays
    for day, name in days.items():
        print(json.dumps({"date": str(day), "name": name}) if as_json else f"{day}  {name}")
    if not days:
        print(f"There are no holidays in {settings.terminal.state}.", file=sys.stderr)


@holidays.command("remove")
def remove_holiday(day: str, config: ConfigFile = None) -> None:
    """Make it an ordinary day again."""
    rules.set_holiday(load_config(config), read_date(day), None)
    print(f"{read_date(day):%A %Y-%m-%d} is an ordinary day.")


@clock.command()
def show(config: ConfigFile = None) -> None:
    """Show the time as schedules see it, and what vouches for it."""
    settings = load_config(config)
    source, now = rules.clock_source(settings), local_now(settings)
    standing = f"trusted ({source})" if source else "not trusted: hours and dates deny"
    print(f"{now:%A %Y-%m-%d %H:%M:%S} in {now.tzinfo}, {standing}.")


@clock.command()
def trust(config: ConfigFile = None) -> None:
    """Give your word that the time is right. It holds until the next boot."""
    rules.trust_clock(load_config(config), trusted=True)
    show(config)


@clock.command()
def distrust(config: ConfigFile = None) -> None:
    """Take that word back."""
    rules.trust_clock(load_config(config), trusted=False)
    show(config)
