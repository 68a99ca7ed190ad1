"""Heavy work in a process of its own, which neither slows a decision nor keeps memory."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from edge.config import Config
from edge.daemon.worker import describe
from edge.errors import InputError, ModelError
from edge.operations.audit import acting_as, actor

Subject = TypeVar("Subject")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Tell = Callable[[Any], None]

NICENESS = 5
# With our own path, and not the current folder's, whatever is in it.
_START = "import sys; sys.path[:] = sys.argv[1:]; from edge.daemon.apart import serve; serve()"


class Apart(Generic[Subject]):
    """`make(config, tell)` runs over there. What it tells comes to `listen`, during a `call`.

    A call that takes over `limit_s` ends the process, and fails.
    """

    def __init__(
        self,
        make: Callable[[Config, Tell], Subject],
        config: Config,
        listen: Tell = lambda _: None,
        limit_s: float = threading.TIMEOUT_MAX,
    ) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that Ctrl-C reaches only us.
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-c", _START, *sys.path],
                stdin=theirs.fileno(),
                start_new_session=True,
            )
        self._line, self._listen = Connection(ours.detach()), listen
        self._limit_s = limit_s
        self._line.send((make, config))

    def call(
        self,
        method: Callable[Concatenate[Subject, Arguments], Result],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        """From one thread at a time."""
        # Not a timeout on reading: sending a frame to a hung process blocks too.
        limit = threading.Timer(self._limit_s, self._process.kill)
        limit.daemon = True
        limit.start()
        try:
            self._line.send((actor(), method, arguments, named))
            while (message := self._line.recv())[0] == "told":
                self._listen(message[1])
        except (OSError, EOFError) as error:
            raise ModelError(
                "The work was cut short, or hung. Check that the board has 500 MB of memory free, "
                "and try again."
            ) from error
        finally:
            limit.cancel()
        if message[0] == "failed":
            raise InputError(message[1])
        result: Result = message[1]
        return result

    def close(self) -> None:
        """From any thread. A transaction that it had open is undone."""
        self._process.kill()
        self._process.wait()


def serve() -> None:
    os.nice(NICENESS)
    with suppress(OSError):
        # If memory runs out, the kernel ends this and not the door.
        Path("/proc/self/oom_score_adj").write_text("1000")
    line, subject = Connection(sys.stdin.fileno()), None
    with suppress(EOFError, ConnectionError):
        make, config = line.recv()
        while True:
            who, method, arguments, named = line.recv()
            try:
                subject = subject or make(config, lambda news: line.send(("told", news)))
                with acting_as(who):
                    answer = "done", method(subject, *arguments, **named)
            except Exception as error:
                answer = "failed", describe(error)
            line.send(answer)
