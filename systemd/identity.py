"""Telling a cloned card from one that was moved, and giving each terminal its own id."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import tomli

from edge.config import config_text
from edge.errors import ConfigError
from edge.files import replace_file

from .system import System, run

log = logging.getLogger(__name__)

BOARD_SERIALS = ("sys/firmware/devicetree/base/serial-number", "sys/class/dmi/id/product_uuid")
DISK_SERIALS = ("cid", "serial", "wwid")


def hardware(system: System) -> dict[str, str]:
    """Serial numbers, each empty where the hardware gives none."""
    device = system.root.stat().st_dev
    disk = system.root / f"sys/dev/block/{os.major(device)}:{os.minor(device)}/../device"
    return {
        "board": _first_of([system.root / path for path in BOARD_SERIALS]),
        "card": _first_of([disk / name for name in DISK_SERIALS]),
    }


def is_clone(system: System) -> bool:
    """The same card in a new board, or a new card in the same board, is only a repair."""
    record, now = system.records / "hardware.json", hardware(system)
    if not record.exists():
        return False
    before = json.loads(record.read_bytes())
    new_board = now["board"] and before["board"] and now["board"] != before["board"]
    return bool(new_board) and (not now["card"] or now["card"] != before["card"])


def record_hardware(system: System) -> None:
    record, now = system.records / "hardware.json", json.dumps(hardware(system)).encode()
    system.records.mkdir(mode=0o700, exist_ok=True)
    if not record.exists() or record.read_bytes() != now:
        replace_file(record, now)


def start_afresh(system: System) -> None:
    """A clone must not keep another terminal's id and keys, or its right to unlock."""
    aside = Path(tempfile.mkdtemp(prefix="original-", dir=system.records))
    for folder, name in ((system.state, "state"), (system.settings, "settings")):
        (aside / name).mkdir()
        # Moved, which needs no room on a full card.
        for path in set(folder.iterdir()) - {system.config}:
            run("mv", path, aside / name)
    log.warning("This card is a clone. The original's data and secrets were moved to %s.", aside)
    if system.config.exists():
        shutil.copy(system.config, aside / "settings")
        text = config_text(system.config)
        replace_file(system.config, with_id(text, new_id(system)).encode())


def new_id(system: System) -> str:
    """From the board where possible, so that it is the same after a card is flashed again."""
    board = hardware(system)["board"] or secrets.token_hex()
    return f"gate-{hashlib.sha256(board.encode()).hexdigest()[:10]}"


def id_in(text: str) -> str | None:
    with suppress(tomli.TOMLDecodeError, KeyError, TypeError):
        return str(tomli.loads(text)["terminal"]["id"])
    return None


def with_id(text: str, name: str) -> str:
    """The configuration with that id, and with its comments as they were."""
    line = f'id = "{name}"'
    section = r"(?m)^[ \t]*\[ *terminal *\].*"
    if found := re.search(section + r"\n(?:(?![ \t]*\[).*\n)*?[ \t]*(id[ \t]*=.*)", text):
        changed = text[: found.start(1)] + line + text[found.end(1) :]
    elif found := re.search(section, text):
        changed = f"{text[: found.end()]}\n{line}{text[found.end() :]}"
    else:
        changed = f"{text}\n[terminal]\n{line}\n"
    if id_in(changed) != name:
        raise ConfigError(
            "Cannot give this terminal an id. In nightgate.toml, write [terminal] on a line of its "
            "own, with its keys below."
        )
    return changed


def _first_of(paths: list[Path]) -> str:
    for path in paths:
        with suppress(OSError):
            return path.read_text(errors="replace").strip("\0 \n")
    return ""
