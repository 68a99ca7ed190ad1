"""Looking at the hardware, and writing its configuration."""

from __future__ import annotations

import itertools
import os
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import tomli

from edge.config import TerminalConfig, config_text
from edge.errors import ConfigError, InputError
from edge.files import replace_file
from edge.operations.init.bands import Choice, choose_bands
from edge.operations.init.cameras import find_cameras
from edge.operations.init.ports import Port, find_ports
from edge.operations.init.text import configuration


@dataclass(frozen=True)
class Written:
    cameras: list[Choice]
    problems: list[str]
    """Of cameras that gave no frames."""
    ports: list[Port]
    old_copy: Path | None


def initialise(file: Path, door: str | None, replace: bool) -> Written:
    exists = _check_target(file, replace)
    ports = find_ports()
    if door and len(ports) != 1:
        raise InputError(
            f"--door needs one USB serial board, and {len(ports)} are plugged in. Plug in that one "
            "alone, or leave --door out and choose the port in the file."
        )
    found, problems = find_cameras()
    cameras = choose_bands(found)
    if exists and not any(camera.band for camera in cameras):
        why = " ".join(problems) or "Check the cables and the light."
        raise InputError(f"No camera could be set up, so {file} is left as it was. {why}")
    text = configuration(_terminal(file), cameras, ports, door)
    old_copy = _keep_copy(file) if exists else None
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file.resolve(), text.encode())
    return Written(cameras, problems, ports, old_copy)


def _check_target(file: Path, replace: bool) -> bool:
    """Whether it exists. Asked before the cameras are tried, which takes a while."""
    if file.is_dir() or (file.exists() and not file.is_file()):
        raise InputError(f"{file} is not a file. Give --config a name such as nightgate.toml.")
    if file.exists() and not replace:
        raise InputError(
            f"{file} exists already, and is left as it was. Name another file with --config, or "
            "add --force to replace it and keep a copy."
        )
    folder = next(folder for folder in file.resolve().parents if folder.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"Cannot write in {folder}. Run this with sudo, or name another file with --config."
        )
    return file.exists()


def _terminal(file: Path) -> dict[str, object]:
    """A terminal that is set up again keeps its name and its people, even from a faulty file."""
    with suppress(ConfigError, OSError, ValueError, RecursionError):
        old = tomli.loads(config_text(file)).get("terminal", {})
        TerminalConfig.model_validate(old)
        return dict(old)
    return {"id": f"gate-{secrets.token_hex(3)}"}


def _keep_copy(file: Path) -> Path:
    names = (file.with_name(f"{file.name}.old{number}") for number in itertools.count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    # The old file may hold a password, so the copy is private from the start.
    copy.touch(0o600)
    shutil.copyfile(file, copy)
    return copy
