"""`nightgate fleet`: setting it up, and giving commands."""

from __future__ import annotations

import logging
import sys
import time
from pathlib import Path
from typing import Annotated, TextIO

import typer

from edge.cli.fleet_push import push
from edge.cli.shell import ConfigFile, new_app, printable
from edge.config import Config, load_config
from edge.config.fleet import Action
from edge.errors import BrokerError, InputError, OldStoreError

log = logging.getLogger(__name__)

app = new_app("Run many terminals from one store of people, through an MQTT broker.")

WATCH_S = 5.0
RELOAD = "Have the broker read its access list again: kill -HUP $(cat {}/mosquitto.pid)"

Terminals = Annotated[list[str] | None, typer.Argument(metavar="[ID...]")]
Everyone = Annotated[bool, typer.Option("--all", help="Every terminal.")]


@app.command()
def init(
    hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--host", help="The broker's name or address, as terminals reach it. Repeatable."
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8883,
    broker: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For mosquitto. Default: STATE-broker.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Make this store a fleet's master, with its keys and a configuration for mosquitto."""
    from edge.operations.fleet.broker import read_plan
    from edge.operations.fleet.setup import start_fleet

    settings = load_config(config)
    folder = start_fleet(settings, hosts or ["127.0.0.1"], port, broker)
    print(f"Terminals reach the broker at {read_plan(settings).hosts[0]}.")
    print(f"Start the broker:  cd {folder} && mosquitto -c mosquitto.conf")
    print("Then, for each terminal:  nightgate fleet add ID FOLDER")


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="ID")],
    folder: Annotated[Path, typer.Argument(help="Where to write its configuration and keys.")],
    viewer: Annotated[
        bool, typer.Option("--viewer", help="No terminal, but a reader such as Home Assistant.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Let a terminal into the fleet."""
    from edge.mqtt.sync import sync
    from edge.operations.fleet.setup import add_member

    settings = load_config(config)
    add_member(settings, name, folder, viewer)
    print(f"{name} is added. Move the folder {folder} to that machine: it holds private keys.")
    _say_to_reload(settings)
    try:
        sync(settings)
    except BrokerError as error:
        print(f"{error} Once it runs: nightgate fleet sync", file=sys.stderr)


@app.command()
def retire(name: Annotated[str, typer.Argument(metavar="ID")], config: ConfigFile = None) -> None:
    """Shut a terminal out, and change the fleet's key."""
    from edge.operations.fleet import setup

    settings = load_config(config)
    setup.retire(settings, name)
    print(f"{name} is retired, and the fleet has a new key.")
    _say_to_reload(settings)
    try:
        push(settings)
    except OldStoreError as error:
        print(error, file=sys.stderr)


@app.command("sync")
def sync_(
    everything: Annotated[
        bool, typer.Option("--all", help="Send even what the broker seems to have.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep doing so, every 5 s.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="After a restore: make this older store the master.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Send what the broker lacks. Commands that change people do this by themselves."""
    from edge.mqtt.sync import sync

    settings, told = load_config(config), ""
    if not watch:
        print(f"The broker is up to date. Messages sent: {sync(settings, everything, force)}.")
    while watch:
        try:
            if count := sync(settings, everything, force):
                log.info("Messages sent: %d.", count)
            everything, force, told = False, False, ""
        except BrokerError as error:
            if told != (told := str(error)):
                log.error("%s", error)
        time.sleep(WATCH_S)


@app.command()
def unlock(name: Annotated[str, typer.Argument(metavar="ID")], config: ConfigFile = None) -> None:
    """Unlock one door, once. Exits 1 unless it is done."""
    give(load_config(config), "unlock", [name])


@app.command()
def lockdown(
    names: Terminals = None, everyone: Everyone = False, config: ConfigFile = None
) -> None:
    """Let nobody in at these terminals. Exits 1 unless each has obeyed."""
    give(load_config(config), "lockdown", _chosen(names, everyone))


@app.command()
def release(names: Terminals = None, everyone: Everyone = False, config: ConfigFile = None) -> None:
    """End their lockdown."""
    give(load_config(config), "release", _chosen(names, everyone))


def give(
    settings: Config, action: Action, names: list[str] | None, file: TextIO | None = None
) -> None:
    from edge.mqtt.operator import command

    answers = command(settings, action, names)
    for terminal, answer in answers.items():
        said = answer.message if answer else "No answer. It may be offline; nothing is kept for it."
        is_done = answer and answer.result == "done"
        print(f"{terminal}: {'' if is_done else 'NOT DONE. '}{printable(said)}", file=file)
    if not all(answer and answer.result == "done" for answer in answers.values()):
        raise typer.Exit(1)


def _chosen(names: list[str] | None, everyone: bool) -> list[str] | None:
    if bool(names) == everyone:
        raise InputError("Name the terminals, or give --all.")
    return names or None


def _say_to_reload(settings: Config) -> None:
    from edge.operations.fleet.broker import read_plan

    print(RELOAD.format(read_plan(settings).folder))
