"""`kill -9` at random moments of each kind of work, with a check of the store after each.

Each victim is forked from this process, with its models loaded, so no kill lands in a start-up.
Every other kill then waits for the moment when the victim holds SQLite's write lock.
"""

from __future__ import annotations

import itertools
import logging
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from rig import configure, options
from workloads import WORKLOADS, MadeUpFaces, Workload

# Of the file of the write-ahead log's index: https://www.sqlite.org/walformat.html#wal_locks
WRITE_LOCK_BYTE = 120
SPARE_EVERY = 10


class Victim:
    def __init__(self, workload: Workload) -> None:
        heard, told = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            _work(workload, told)
        os.close(told)
        self._heard = os.fdopen(heard)
        self._heard.readline()
        self.began_s = time.monotonic()

    @property
    def is_writing(self) -> bool:
        held = re.findall(
            rf"POSIX +ADVISORY +WRITE +{self._pid} \S+ (\d+) (\d+)", Path("/proc/locks").read_text()
        )
        return any(int(first) <= WRITE_LOCK_BYTE <= int(last) for first, last in held)

    def strike(self, is_aimed: bool) -> str:
        """Returns where the kill landed."""
        while is_aimed and not (self.is_writing or self._has_changed(os.WNOHANG)):
            time.sleep(0.0002)
        # Stopped first, to see what it was doing.
        os.kill(self._pid, signal.SIGSTOP)
        self._has_changed(os.WSTOPPED)
        where = "in a write" if self.is_writing else "between writes"
        os.kill(self._pid, signal.SIGKILL)
        return where

    def wait(self) -> tuple[list[str], bool]:
        """What it acknowledged, and whether it got to the end."""
        with self._heard:
            lines = self._heard.read().splitlines()
        if os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1]) not in (0, -signal.SIGKILL):
            raise RuntimeError("The work failed by itself.")
        return [line for line in lines if line], "" in lines

    def _has_changed(self, how: int) -> bool:
        return bool(os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOWAIT | how))


def _work(workload: Workload, told: int) -> None:
    """Each step that the workload yields is a line. An empty one marks the start, and the end."""
    try:
        for line in workload.work():
            os.write(told, f"{line}\n".encode())
        os.write(told, b"\n")
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def kill_often(workload: Workload, kills: int, rng: random.Random) -> Counter[str]:
    tally, takes_s = Counter[str](), None
    for number in itertools.count():
        workload.prepare(number)
        victim, where = Victim(workload), None
        # Some rounds show how long the work takes by now, and that it can be finished.
        if takes_s and number % SPARE_EVERY and tally["kills"] < kills:
            time.sleep(rng.uniform(0, takes_s))
            where = victim.strike(is_aimed=tally["kills"] % 2 == 0)
        acknowledged, is_finished = victim.wait()
        if is_finished:
            takes_s = time.monotonic() - victim.began_s if not where else 0.8 * (takes_s or 0)
        elif where:
            tally.update(["kills", where])
        tally["acknowledged"] += len(acknowledged)
        for flaw in workload.flaws(acknowledged, is_finished):
            print(f"Round {number}: {flaw}", file=sys.stderr)
            tally["flaws"] += 1
        if tally["kills"] >= kills and not where:
            return tally + workload.notes
    raise AssertionError


def main() -> None:
    asked, flaws = options(__doc__, each=100), 0
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        pipeline = MadeUpFaces(configure(Path(scratch)))
        for name, kind in WORKLOADS.items():
            with ExitStack() as stack:
                (folder := Path(scratch, name)).mkdir()
                workload = kind(stack, folder, pipeline)
                tally = kill_often(workload, asked.each, random.Random(asked.seed))
            print(f"{name}: {dict(tally)}, {tally['flaws']} flaws", flush=True)
            flaws += tally["flaws"]
    sys.exit(flaws > 0)


if __name__ == "__main__":
    main()
