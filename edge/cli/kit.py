"""`nightgate kit`."""

from __future__ import annotations

import platform
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import load_config


class SystemChoice(str, Enum):
    bookworm = "bookworm"
    trixie = "trixie"
    jetpack6 = "jetpack6"
    here = "here"


class MachineChoice(str, Enum):
    aarch64 = "aarch64"
    x86_64 = "x86_64"


def kit(
    system: Annotated[
        SystemChoice,
        typer.Argument(case_sensitive=False, help="The board's system. here: this machine's."),
    ],
    folder: Annotated[Path, typer.Argument(help="A new folder for the kit.")],
    machine: Annotated[
        MachineChoice, typer.Option(help="The board's processor.")
    ] = MachineChoice.aarch64,
    bundle: Annotated[
        Path | None, typer.Option(help="A converted bundle, to use in place of the shipped one.")
    ] = None,
    add: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="Another wheel, such as onnxruntime-gpu."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="Nightgate's checkout, wheel or git URL. Default: this one.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Build a folder that installs Nightgate on a board with no network."""
    from edge.operations import kit as kits

    name, processor = system.value, machine.value
    if system is SystemChoice.here:
        name, processor = kits.this_system(), platform.machine()
    kits.build(load_config(config).with_bundle(bundle), name, processor, folder, source, add or ())
    print(f"Copy {folder} to the board, and run `sudo python3 {folder.name}/install.py` there.")
