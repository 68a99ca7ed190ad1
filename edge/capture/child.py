"""A process that holds one camera and pipes us its frames. Unlike a thread, it can be killed."""

from __future__ import annotations

import atexit
import fcntl
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from edge.capture.hang import CameraHung
from edge.values import Image

# The most that Linux gives a user. A frame then crosses in one or two steps instead of fifteen.
PIPE_BYTES = 1 << 20
KEPT_LOG_BYTES = 8192
STOP_S = 3.0
# From here, `python -m` finds this code and no other.
PACKAGES = Path(__file__).parents[2]
# Under sudo, HOME is a folder that the service can write. No code may come from there: neither
# Python's user site, nor GStreamer's plug-ins, nor the modules that libcamera's settings name.
PYTHON = (sys.executable, "-s", "-m")
NO_HOME = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), "/nonexistent")


class ChildEnded(Exception):
    """Its log says why."""


class Child:
    """Frames have a pipe of their own, because camera libraries print to standard output."""

    def __init__(self, source: str, command: Callable[[int], Sequence[str]]) -> None:
        """`command` is given the number of the descriptor that takes the frames."""
        self._source, self._log = source, b""
        ours, theirs = os.pipe()
        self._frames = os.fdopen(ours, "rb", buffering=0)
        with suppress(PermissionError):
            fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        try:
            # In its own session, so that Ctrl-C reaches us alone and is no camera fault.
            self._process = subprocess.Popen(
                command(theirs),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs],
                cwd=PACKAGES,
                env=os.environ | NO_HOME,
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        # Shutdown does not wait for `close`.
        atexit.register(self._end)
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._output = self._process.stdin, self._process.stdout
        self._selector = selectors.PollSelector()
        for pipe in (self._output, self._frames):
            self._selector.register(pipe, selectors.EVENT_READ)

    @property
    def log(self) -> str:
        """The last of what it printed."""
        return self._log.decode(errors="replace")

    def read(self, size: int, timeout_s: float) -> Image:
        """Exactly `size` bytes. Raises `CameraHung` or `ChildEnded`."""
        data, filled = np.empty(size, np.uint8), 0
        deadline_s = time.monotonic() + timeout_s
        while filled < size:
            ready = {key.fileobj for key, _ in self._selector.select(deadline_s - time.monotonic())}
            if self._output in ready:
                self._read_log()
            if self._frames in ready:
                if not (count := self._frames.readinto(data.data[filled:])):
                    self._read_last_words()
                    raise ChildEnded
                filled += count
            elif time.monotonic() >= deadline_s:
                raise CameraHung.of(self._source)
        return data

    def tell(self, line: str) -> None:
        # If it has ended, the next read says why.
        with suppress(BrokenPipeError):
            self._orders.write(f"{line}\n".encode())

    def close(self) -> None:
        self._end()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_S)
        self._orders.close()
        self._output.close()
        atexit.unregister(self._end)

    def _end(self) -> None:
        """It is asked first: a client that is killed can leave Jetson's camera service stuck."""
        self._process.send_signal(signal.SIGINT)
        self._frames.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_S)
        self._process.kill()

    def _read_log(self) -> None:
        if text := self._output.read(KEPT_LOG_BYTES):
            self._log = (self._log + text)[-KEPT_LOG_BYTES:]
        else:
            self._selector.unregister(self._output)

    def _read_last_words(self) -> None:
        self._selector.unregister(self._frames)
        deadline_s = time.monotonic() + STOP_S
        while self._selector.get_map() and (left_s := deadline_s - time.monotonic()) > 0:
            if self._selector.select(left_s):
                self._read_log()
