"""One terminal to a state folder, so that two never drive one door."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from edge.errors import StoreError

FILE_NAME = "daemon.lock"
# With less, the disk counts as full.
LEAST_FREE_BYTES = 2**20


@contextmanager
def sole_terminal(state: Path, model: str = "") -> Iterator[None]:
    """The kernel drops the lock when the process ends, however it ends.

    `model` is the embedding version by which the holder recognises people.
    """
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = _open(state / FILE_NAME)
    except OSError as error:
        raise StoreError(f"Cannot write in {state}: {error.strerror}. Run as its owner.") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise StoreError(
                f"A Nightgate daemon, replay or commissioning is already running on {state}. "
                "Stop it first, or use another state folder."
            ) from error
        # The door must work on a disk that refuses this.
        with suppress(OSError):
            file.truncate(0)
            file.write(model.encode())
        yield


def why_unwritable(state: Path) -> str | None:
    """Writes nothing. Only an attempt tells that ext4 has turned read-only after an error."""
    try:
        (state / FILE_NAME).open("ab").close()
        return (
            os.strerror(errno.ENOSPC) if shutil.disk_usage(state).free < LEAST_FREE_BYTES else None
        )
    except OSError as error:
        return error.strerror


def runs_another_model(state: Path, model: str) -> bool:
    """Whether a terminal is running here that needs its templates from another model."""
    with suppress(FileNotFoundError), (state / FILE_NAME).open() as file:
        if file.read() not in ("", model):
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("ab", buffering=0)
    except OSError as error:
        if error.errno != errno.EROFS:
            raise
        return path.open("rb")
