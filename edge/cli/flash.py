"""`nightgate door flash`."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import load_config
from edge.errors import DoorError, InputError
from firmware_bridge.errors import RelayError

log = logging.getLogger(__name__)

Port = Annotated[
    Path | None,
    typer.Option(
        "--port",
        metavar="PORT",
        readable=False,
        help="The Arduino's serial port. Default: the configured controller's.",
    ),
]


def flash(port: Port = None, config: ConfigFile = None) -> None:
    """Build the door controller's firmware, and write it to an Arduino Uno or Nano."""
    from firmware_bridge.controller import flash as flashing

    port = port or _configured_port(config)
    log.info("Building the firmware, and writing it through %s. This takes up to 30 s.", port)
    try:
        flashing.flash(str(port))
    except RelayError as error:
        raise DoorError(str(error)) from error
    print(f"The door controller on {port} has the new firmware, answers, and is locked.")


def _configured_port(config: Path | None) -> Path:
    door = load_config(config).door
    if not door or door.driver != "controller" or not door.port:
        raise InputError(
            'No [door] with driver = "controller" is configured. Name the Arduino\'s port with '
            "--port. `ls /dev/serial/by-path` lists the ports."
        )
    return door.port
