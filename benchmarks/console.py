"""The console beside a running terminal: each page's time on a very large store, what a viewer
and an export cost a decision, and memory.

    python benchmarks/console.py [--people N] [--events N] [--state DIR]

People, events and frames are made up. With --state, the store (1.6 GB) is kept for the next run.
"""

from __future__ import annotations

import os

# Read once, when NumPy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import itertools
import multiprocessing
import re
import statistics
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing
from http.client import HTTPResponse
from multiprocessing.synchronize import Event
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from daemon import daemon, empty_scene, paced
from history import DAYS, EVENTS, days_ago
from stores import fill

from edge.config import Config, TerminalConfig, load_config
from edge.daemon.front_ends import open_front_ends
from edge.daemon.terminal import Terminal
from edge.demo.bench import Images
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.operations.accounts import set_password
from edge.operations.control import ask
from edge.operations.enrol import enrol, read_templates
from edge.operations.rules import set_group
from edge.pipeline import Pipeline
from edge.store.database import FILE_NAME, open_database, transaction

PASSWORD = "only a benchmark"
REPEATS, FRAMES_A_ROUND = 7, 15
# As the page's own script asks.
VIEW_PAUSE_S, VIEWS_A_REFRESH = 0.25, 5
TERMS = """UPDATE people SET external_id = 'E' || rowid, terms = json_object(
    'groups', json_array('Group ' || (rowid % 20)), 'card', '' || rowid) WHERE name != 'Ada'"""


def build(config: Config, people: int, events: int) -> None:
    pipeline = Pipeline(config)
    enrol(config, pipeline, "Ada", read_templates(pipeline, [ENROLLED]))
    fill(config.terminal.state, pipeline, people)
    for number in range(20):
        set_group(config, f"Group {number}", {})
    set_password(config, "admin", PASSWORD)
    values = {"start": days_ago(DAYS), "people": people, "step_s": DAYS * 86400 / events}
    with open_database(config.terminal.state) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000;")
        with transaction(database):
            database.execute(TERMS)
            database.execute(EVENTS, values | {"count": events})


class Browser:
    def __init__(self, config: Config) -> None:
        self._url = ask(config, "console")[0].rstrip("/")
        self._opener = urllib.request.build_opener(
            urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({})
        )
        form = urlencode({"user": "admin", "password": PASSWORD}).encode()
        self._opener.open(f"{self._url}/sign-in", form).close()

    def open(self, path: str) -> HTTPResponse:
        reply: HTTPResponse = self._opener.open(self._url + path)
        return reply

    def read(self, path: str) -> bytes:
        with closing(self.open(path)) as reply:
            return reply.read()


def addresses(browser: Browser, people: int, events: int) -> list[str]:
    found = re.search(rb"/people/([0-9a-f]{12})", browser.read("/people?q=Person+12345"))
    who = found[1].decode() if found else "Ada"
    searches = ["", "q=person", "q=99", "q=nobody", "q=E777", "q=group+7", "group=Group+7"]
    searches += [f"offset={people - 50}", f"q=person&offset={people - 50}"]
    filters = ["", f"person={who}", "decision=denied", "reason=tamper", "reason=never"]
    filters += ["type=fault&decision=denied", "since=7d", f"before={events // 2}"]
    filters += [f"since={days_ago(2000)}&until={days_ago(2000)}&decision=denied"]
    others = ["/", "/access", "/door", "/commission", "/health", "/enrol", "/import"]
    return [
        *others,
        f"/people/{who}",
        "/events/decisions",
        *(f"/people?{each}" for each in searches),
        *(f"/events?{each}" for each in filters),
    ]


def resident_mb(process: Path) -> int:
    return int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def pages(config: Config, people: int, events: int) -> None:
    with daemon(config.terminal.state, empty_scene()) as (process, _):
        print(f"Before any visitor, the daemon has {resident_mb(process)} MB")
        started_s, browser = time.perf_counter(), Browser(config)
        print(f"The first sign-in, which loads Flask: {time.perf_counter() - started_s:.2f} s")
        print(f"\n| Page | First, ms | Median of {REPEATS} | Slowest |\n|---|---|---|---|")
        for path in addresses(browser, people, events):
            first, *times = (_ms(browser.read, path) for _ in range(REPEATS + 1))
            print(f"| {path} | {first:.0f} | {statistics.median(times):.0f} | {max(times):.0f} |")
        print(f"\nAfter those pages: {resident_mb(process)} MB")
        for path in ("/events/export.csv", "/people/export.csv"):
            started_s = time.perf_counter()
            with closing(browser.open(path)) as reply:
                first_ms = 1000 * (time.perf_counter() - started_s)
                lines = sum(1 for _ in itertools.islice(reply, 120_000))
                print(
                    f"{path}: first bytes in {first_ms:.0f} ms, {lines:,} lines in "
                    f"{time.perf_counter() - started_s:.1f} s, {resident_mb(process)} MB"
                )


def _ms(call: Callable[..., object], *arguments: object) -> float:
    started_s = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started_s)


def viewing(browser: Browser) -> Iterator[None]:
    for number in itertools.count():
        if b"Ada" in browser.read("/view?stages"):
            yield
        if number % VIEWS_A_REFRESH == 0:
            browser.read("/events/decisions")
            browser.read("/alerts")
        time.sleep(VIEW_PAUSE_S)


def resting(_browser: Browser) -> Iterator[None]:
    """It asks for nothing, so its row shows the noise of the measure."""
    while True:
        time.sleep(VIEW_PAUSE_S)
        yield


def exporting(browser: Browser) -> Iterator[None]:
    while True:
        with closing(browser.open("/events/export.csv")) as reply:
            while reply.read(2**15):
                yield


Load = Callable[[Browser], Iterator[None]]


def visitor(config: Config, load: Load, is_on: Event, was_served: Event) -> None:
    browser = Browser(config)
    while is_on.wait():
        for _ in load(browser):
            was_served.set()
            if not is_on.is_set():
                break


def slowdown(terminal: Terminal, visit: list[Images], load: Load, rounds: int) -> None:
    """Rounds with and without take turns, so that the machine's drift falls on both."""
    context = multiprocessing.get_context("spawn")
    is_on, was_served = context.Event(), context.Event()
    other = context.Process(target=visitor, args=(terminal.config, load, is_on, was_served))
    other.start()
    times: dict[bool, list[float]] = {False: [], True: []}
    for on in [True, False] * (rounds + 1):
        was_served.clear()
        (is_on.set if on else is_on.clear)()
        for pair in paced(visit, 5):
            terminal.handle(pair)
        while on and not was_served.is_set():
            if not other.is_alive():
                raise SystemExit("The visitor was not served, so the times mean nothing.")
            terminal.handle(next(paced(visit, 1)))
            time.sleep(0.05)
        times[on] += [_ms(terminal.handle, pair) for pair in paced(visit, FRAMES_A_ROUND)]
    other.kill()
    alone, beside = (np.array(times[on][FRAMES_A_ROUND:]) for on in (False, True))
    figures = (
        f"{of(alone):.1f} to {of(beside):.1f} ms ({of(beside) / of(alone) - 1:+.1%})"
        for of in (np.median, np.mean)
    )
    print(f"| {load.__name__} | {len(beside)} | {' | '.join(figures)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--state", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        section = TerminalConfig(state=(options.state or Path(scratch)).absolute())
        config = Config(terminal=section, models=load_config(None).models)
        if not (section.state / FILE_NAME).exists():
            build(config, options.people, options.events)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        pages(config, options.people, options.events)
        pipeline = Pipeline(config)
        visit = list(act_out(SCRIPTS[0], pipeline.detector))
        with Terminal(config, pipeline, lambda _: None, replayed=True).running() as terminal:
            open_front_ends(terminal)
            print("\n| Judging a pair, while | Pairs each way | Median | Mean |\n|---|---|---|---|")
            slowdown(terminal, visit, viewing, rounds=20)
            slowdown(terminal, visit, resting, rounds=10)
            slowdown(terminal, visit, exporting, rounds=6)


if __name__ == "__main__":
    main()
