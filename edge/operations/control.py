"""Reaching a running daemon, through the Unix socket in its state folder."""

from __future__ import annotations

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edge.config import Config
from edge.errors import InputError, NotRunningError, StoreError
from edge.operations.audit import actor

FILE_NAME = "control.sock"
ANSWER_S = 30.0


@contextmanager
def socket_address(state: Path) -> Iterator[str]:
    """By way of the open folder, since an address has room for only 108 bytes of path."""
    folder = os.open(state, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{FILE_NAME}"
    finally:
        os.close(folder)


def spare_address(state: Path) -> str:
    """For a folder in which no socket can be made. It is no file, so both ends check the other."""
    folder = state.stat()
    return f"\0nightgate-{folder.st_dev}-{folder.st_ino}"


def is_owners(line: socket.socket, state: Path) -> bool:
    """Whether the other end is the folder's owner, or root."""
    _, user, _ = struct.unpack("iII", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return user in (0, state.stat().st_uid)


def ask(config: Config, action: str, **arguments: object) -> Any:
    state = config.terminal.state
    request = {"action": action, "by": actor(), "arguments": arguments}
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(ANSWER_S)
            _connect(line, state)
            line.sendall(json.dumps(request).encode() + b"\n")
            with line.makefile("rb") as replies:
                reply = json.loads(replies.readline())
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise NotRunningError(
            f"No terminal is running on {state}. Start it with `systemctl start nightgate` or "
            "`nightgate run`, or name its configuration with --config."
        ) from error
    except (OSError, ValueError) as error:
        raise StoreError(
            f"The terminal on {state} did not answer ({error}). Run as its user, or restart it."
        ) from error
    if "error" in reply:
        raise InputError(reply["error"])
    return reply["result"]


def _connect(line: socket.socket, state: Path) -> None:
    try:
        with socket_address(state) as address:
            line.connect(address)
    except (FileNotFoundError, ConnectionRefusedError):
        line.connect(spare_address(state))
        if not is_owners(line, state):
            raise
