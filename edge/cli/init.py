"""`nightgate init`."""

from __future__ import annotations

from enum import Enum
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import DEFAULT_FILE
from edge.errors import InputError


class DoorChoice(str, Enum):
    lcus = "lcus"
    kmtronic = "kmtronic"
    waveshare = "waveshare"
    controller = "controller"


def init(
    door: Annotated[
        DoorChoice | None,
        typer.Option(case_sensitive=False, help="What the one USB serial board is."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the file if it exists, and keep a copy.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Find cameras and serial boards, and write the configuration.

    Stand in front of the cameras, in the light. Nothing is sent to any serial board.
    """
    from edge.operations.init.run import initialise
    from edge.operations.init.text import plain

    file = config or DEFAULT_FILE
    written = initialise(file, door.value if door else None, force)
    lines = [
        f"Camera {each.config.source} is {each.band or 'left out'}: {each.why}."
        for each in written.cameras
    ]
    lines += written.problems
    lines += [f"Serial board {port.path}: {port.name}." for port in written.ports]
    lines.append(f"Wrote {file}.")
    if written.old_copy:
        lines.append(f"The old file is now {written.old_copy}. Copy any other settings from it.")
    if not door:
        lines.append("No door is set up. Edit [door]: a board's USB chip does not tell its kind.")
    print(*map(plain, lines), sep="\n")
    if not any(each.band for each in written.cameras):
        raise InputError(
            "No camera is set up. Check the cables and the light, and run this again with "
            "--force. Or edit [cameras]."
        )
    print(plain(f"Next, run `nightgate doctor{f' --config {config}' if config else ''}`."))
