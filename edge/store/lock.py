"""One terminal to a state folder, so that two never drive one door."""

from __future__ import annotations

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.errors import StoreError

FILE_NAME = "daemon.lock"


@contextmanager
def sole_terminal(state: Path, model: str = "") -> Iterator[None]:
    """The kernel drops the lock when the process ends, however it ends.

    `model` is the embedding version by which the holder recognises people.
    """
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (state / FILE_NAME).open("a")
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
        file.truncate(0)
        print(model, end="", file=file, flush=True)
        yield


def runs_another_model(state: Path, model: str) -> bool:
    """Whether a terminal is running here that needs its templates from another model."""
    with suppress(FileNotFoundError), (state / FILE_NAME).open() as file:
        if file.read() not in ("", model):
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False
