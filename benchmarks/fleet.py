"""A fleet on one machine: a real mosquitto with TLS, and simulated terminals on the real link."""

from __future__ import annotations

import os

# Read once, when NumPy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import multiprocessing
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from daemon import paced
from stores import fill

from edge.config import Config, TerminalConfig, load_config, read_config
from edge.daemon.desk import Desk
from edge.daemon.link import Link
from edge.daemon.terminal import Terminal
from edge.demo.bench import Images
from edge.demo.visits import SCRIPTS, act_out
from edge.mqtt.operator import as_operator
from edge.mqtt.overview import Overview
from edge.mqtt.sync import sync
from edge.operations.fleet.setup import add_member, start_fleet
from edge.operations.people import list_people, remove_person
from edge.pipeline import Pipeline

# paho waits with select(), which takes no handle above 1,023, and a terminal has up to a dozen.
IN_A_PROCESS = 50
SPAWN = multiprocessing.get_context("spawn")
SMALL_LIST, REVOCATIONS, FRAMES = 100, 10, 150


def operator_of(folder: Path) -> Config:
    return Config(terminal=TerminalConfig(state=folder / "operator"))


def terminal_of(folder: Path, number: int) -> Config:
    config = read_config(folder / str(number) / "nightgate.toml")
    terminal = TerminalConfig(id=config.terminal.id, state=folder / str(number) / "state")
    return config.model_copy(update={"terminal": terminal})


@contextmanager
def fleet(folder: Path, terminals: int) -> Iterator[subprocess.Popen[bytes]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = start_fleet(operator_of(folder), ["127.0.0.1"], port)
    for number in range(terminals):
        add_member(operator_of(folder), f"gate-{number}", folder / str(number), is_viewer=False)
    with subprocess.Popen(["mosquitto", "-c", "mosquitto.conf"], cwd=home) as broker:
        try:
            time.sleep(1)
            yield broker
        finally:
            broker.kill()


def link(stack: ExitStack, terminal: Terminal) -> None:
    if terminal.config.mqtt:
        started = Link(terminal.config.mqtt, Desk(terminal), terminal.pipeline)
        started.start()
        stack.callback(started.close)


def simulate(folder: Path, numbers: range) -> None:
    """Each has its own store, certificate and link. None has cameras, a door, or their threads."""
    pipeline = Pipeline(load_config(None))
    with ExitStack() as stack:
        for number in numbers:
            link(stack, Terminal(terminal_of(folder, number), pipeline, lambda _: None, True))
        time.sleep(3600)


def until(overview: Overview, condition: Callable[[], bool]) -> None:
    deadline_s = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline_s:
            raise SystemExit("The fleet did not get there, so its time means nothing.")
        looked_s = time.monotonic()
        while time.monotonic() - looked_s < 0.05:
            overview.listen()


def revocations(folder: Path, pipeline: Pipeline, count: int) -> Iterator[str]:
    operator = operator_of(folder)
    with fleet(folder, count) as broker, ExitStack() as stack:
        fill(operator.terminal.state, pipeline, SMALL_LIST, whole_crops=True)
        sync(operator)
        for first in range(0, count, IN_A_PROCESS):
            numbers = range(first, min(first + IN_A_PROCESS, count))
            process = SPAWN.Process(target=simulate, args=(folder, numbers))
            process.start()
            stack.callback(process.kill)
        overview = Overview(*stack.enter_context(as_operator(operator)))
        everyone, times_s = overview.terminals.values(), []
        until(overview, lambda: all(map(overview.is_in_step, everyone)))
        for person in list_people(operator)[:REVOCATIONS]:
            time.sleep(1)
            started_s = time.monotonic()
            remove_person(operator, person.id)
            sync(operator)
            overview.read_store()
            until(overview, lambda: not any(map(overview.unapplied, everyone)))
            times_s.append(time.monotonic() - started_s)
        yield (
            f"A revocation, until all {count} terminals report it saved: median and worst of "
            f"{REVOCATIONS} | {statistics.median(times_s):.2f} s, {max(times_s):.2f} s"
        )
        yield f"The broker's memory, with those and {SMALL_LIST} people | {memory_mb(broker)} MB"


def decision_ms(
    terminal: Terminal, visit: list[Images], is_over: Callable[[], bool]
) -> list[float]:
    """At 15 frames a second, with a face in every one."""
    times_ms = []
    for pair in paced(visit, sys.maxsize):
        started_s = time.perf_counter()
        terminal.handle(pair)
        times_ms.append(1000 * (time.perf_counter() - started_s))
        if len(times_ms) >= FRAMES and is_over():
            return times_ms
    return times_ms


def intake(folder: Path, pipeline: Pipeline, people: int) -> Iterator[str]:
    operator, visit = operator_of(folder), list(act_out(SCRIPTS[0], pipeline.detector))
    with fleet(folder, 1) as broker, ExitStack() as stack:
        fill(operator.terminal.state, pipeline, people, whole_crops=True)
        with ProcessPoolExecutor(1, SPAWN) as apart:
            started_s = time.monotonic()
            apart.submit(sync, operator).result()
        yield f"Sending {people:,} people to the broker | {time.monotonic() - started_s:.0f} s"
        yield f"The broker's memory then | {memory_mb(broker)} MB"
        terminal = Terminal(terminal_of(folder, 0), pipeline, lambda _: None, replayed=True)
        stack.enter_context(terminal.running())
        # One face, so that every case runs the search.
        fill(terminal.config.terminal.state, pipeline, 1)
        cases = {"no link, before": decision_ms(terminal, visit, lambda: True)}
        with ExitStack() as linked:
            started_s = time.monotonic()
            link(linked, terminal)
            cases["taking them in"] = decision_ms(
                terminal, visit, lambda: terminal.roster.people > people
            )
            yield f"A new, busy terminal takes them in | {time.monotonic() - started_s:.0f} s"
            broker.kill()
            cases["the broker down"] = decision_ms(terminal, visit, lambda: True)
        cases["no link, after"] = decision_ms(terminal, visit, lambda: True)
    usual = statistics.median(cases["no link, before"] + cases["no link, after"])
    for name, times_ms in cases.items():
        median, slow = statistics.median(times_ms), statistics.quantiles(times_ms, n=20)[-1]
        yield (
            f"A decision with {name}: median of {len(times_ms)} | {median:.1f} ms, "
            f"{median / usual - 1:+.0%}; 95th percentile {slow:.1f} ms"
        )


def memory_mb(process: subprocess.Popen[bytes]) -> int:
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * resource.getpagesize() // 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terminals", type=int, default=500)
    parser.add_argument("--people", type=int, default=10_000)
    options, pipeline = parser.parse_args(), Pipeline(load_config(None))
    print("\n| The fleet | |\n|---|---|")
    for measure, size in (revocations, options.terminals), (intake, options.people):
        with tempfile.TemporaryDirectory() as scratch:
            for row in measure(Path(scratch), pipeline, size) if size else ():
                print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
