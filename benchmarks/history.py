"""Times search, export, erasure, purging, backup and restore on a very large made-up store.

    python benchmarks/history.py [--people N] [--events N] [--folder DIR]

Ten years of events. One in 500 has a stamp from 1970, and one person has one in 250 of them all.
Templates are random bytes of the real size. There are no crops, which add about 25 kB a photo.
"""

from __future__ import annotations

import argparse
import itertools
import os
import resource
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from statistics import median

from edge.config import Config, TerminalConfig
from edge.config.clock import ClockConfig
from edge.config.privacy import PrivacyConfig
from edge.operations.backup.restore import restore
from edge.operations.backup.save import back_up
from edge.operations.history import Search, csv_lines, known_reasons, read_events, search_events
from edge.operations.people import remove_person
from edge.operations.retention import purge_now
from edge.store.database import FILE_NAME, open_database, transaction
from edge.store.vault import Vault

DAYS = 3650
PASSPHRASE = "only a benchmark"
NUMBERS = "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT :count)"
PEOPLE = f"""{NUMBERS}
INSERT INTO people (rowid, id, name, folded_name, added)
SELECT i, lower(hex(randomblob(6))), 'Person ' || i || '.', 'person ' || i || '.', :start FROM n
"""
TEMPLATES = """
INSERT INTO templates (person_id, band, model, embedding)
SELECT id, 'vis', 'made-up', randomblob(540) FROM people
"""
EVENTS = f"""{NUMBERS}, kinds AS (
    SELECT i, i % 500 != 7 AS trusted, CASE
        WHEN i % 100003 = 5 THEN 'tamper' WHEN i % 400 = 1 THEN 'relay'
        WHEN i % 10 = 3 THEN 'unknown_person' WHEN i % 10 = 9 THEN 'denial_' || (i / 10 % 12)
        ELSE 'match' END AS reason
    FROM n
)
INSERT INTO events (id, time, type, person_id, details, unsent)
SELECT
    lower(hex(randomblob(18))),
    strftime('%Y-%m-%dT%H:%M:%f+00:00', iif(trusted, :start, '1970-01-01'),
        (trusted * i * :step_s) || ' seconds'),
    CASE reason WHEN 'tamper' THEN 'alert' WHEN 'relay' THEN 'fault' ELSE 'access' END,
    iif(reason = 'match', (SELECT id FROM people WHERE rowid = iif(i % 250, i * 7919 % :people, 0)),
        NULL),
    json_object('decision', CASE reason WHEN 'match' THEN 'granted' WHEN 'tamper' THEN NULL
        WHEN 'relay' THEN NULL ELSE 'denied' END, 'reason', reason, 'hint', 'Welcome.',
        'mode', 'nir', 'armed', json('true'), 'unlocked', json('true'), 'terminal', 'north-gate',
        'replayed', json('false'), 'clock_trusted', json(iif(trusted, 'true', 'false'))),
    0
FROM kinds
"""


def days_ago(days: int) -> str:
    return (datetime.now(timezone.utc) - timedelta(days=days)).date().isoformat()


def fill(state: Path, people: int, events: int) -> None:
    values = {"start": days_ago(DAYS), "people": people, "step_s": DAYS * 86400 / events}
    with open_database(state) as database:
        Vault(state, database)
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000;")
        with transaction(database):
            database.execute(PEOPLE, values | {"count": people})
            database.execute(TEMPLATES)
            database.execute(EVENTS, values | {"count": events})


def searches(config: Config, events: int) -> None:
    """Every mix of these filters, common, rare and matching nothing, at two depths of the log."""
    spans = [(None, None), (days_ago(2000), days_ago(2000)), (None, days_ago(3600)), ("7d", None)]
    mixes = itertools.product(
        spans,
        [None, "Person 0.", "Person 12."],
        [None, "access", "fault"],
        [None, "match", "tamper", "denial_3", "never"],
        [None, "denied"],
    )
    timed = []
    for (span, *others), before in itertools.product(mixes, [None, events // 2]):
        wanted, wall_s, cpu_s = Search(*span, *others), time.perf_counter(), time.process_time()
        found = len(search_events(config, wanted, before).events)
        timed.append((time.perf_counter() - wall_s, time.process_time() - cpu_s, found))
    walls, cpus, sizes = zip(*timed, strict=True)
    pages = f"{len(timed)} searches ({sizes.count(50)} full pages, {sizes.count(0)} empty)"
    row(f"The median of {pages}", median(walls), median(cpus))
    row("The slowest of them", max(walls), max(cpus))
    if full := [(wall_s, cpu_s) for wall_s, cpu_s, size in timed if size == 50]:
        full_walls, full_cpus = zip(*full, strict=True)
        row("The median of the full pages", median(full_walls), median(full_cpus))
    with measured("The list of reasons"):
        known_reasons(config)


def row(what: str, wall_s: float, cpu_s: float, waits: Sequence[float] = ()) -> None:
    waited = f"{max(waits) * 1000:.0f}" if waits else ""
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"| {what} | {wall_s * 1000:,.0f} | {cpu_s * 1000:,.0f} | {waited} | {peak_mb} |")


@contextmanager
def measured(what: str, waits: Sequence[float] = ()) -> Iterator[None]:
    wall_s, cpu_s = time.perf_counter(), time.thread_time()
    yield
    row(what, time.perf_counter() - wall_s, time.thread_time() - cpu_s, waits)


@contextmanager
def beside_a_writer(config: Config, what: str) -> Iterator[None]:
    """It asks for the write lock ten times a second, as a very busy door would."""
    waits, stop = list[float](), threading.Event()

    def write() -> None:
        with open_database(config.terminal.state) as database:
            while not stop.wait(0.1):
                asked_s = time.perf_counter()
                with transaction(database):
                    waits.append(time.perf_counter() - asked_s)
                    database.execute("UPDATE revision SET number = number + 1")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        with measured(what, waits):
            yield
    finally:
        stop.set()
        writer.join()


def erasures(config: Config) -> str:
    """Returns what was purged, and what a byte search finds of it."""
    traces = []
    for number, what in ((11, "The first erasure"), (12, "The next"), (0, "The busiest person's")):
        with beside_a_writer(config, what):
            person = remove_person(config, f"Person {number}.")
        traces += [person.id.encode(), person.name.encode(), person.name.lower().encode()]
    rules = PrivacyConfig(events_days=DAYS - 30, expired_days=0)
    with open_database(config.terminal.state) as database:
        expire = "UPDATE people SET terms = json_object('valid_until', ?) WHERE rowid % 1000 = 99"
        database.execute(expire, (days_ago(2),))
    with beside_a_writer(config, "A purge"):
        done = purge_now(config.model_copy(update={"privacy": rules}))
    traces += [person.id.encode() for person in done.people]
    patterns = b"\n".join(traces)
    command = ["grep", "-rahoFf", "-", str(config.terminal.state)]
    left = subprocess.run(command, input=patterns, capture_output=True, env={"LC_ALL": "C"})
    if left.returncode > 1:
        raise SystemExit(left.stderr.decode())
    return (
        f"The purge took {len(done.people):,} people and {done.events:,} events. A byte search for "
        f"{len(traces)} erased names and ids finds {left.stdout.count(10)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--folder", type=Path, help="for 6 GB of scratch files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        state, clock = Path(folder, "state"), ClockConfig(trust=["always"])
        config = Config(terminal=TerminalConfig(state=state), clock=clock)
        # In a process of its own, so that its cache does not count as this one's memory.
        with ProcessPoolExecutor(1) as builder:
            builder.submit(fill, state, options.people, options.events).result()
        size = (state / FILE_NAME).stat().st_size
        print(f"{options.people:,} people, {options.events:,} events, {size / 1e9:.2f} GB")
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n")
        print("| | Wall, ms | CPU, ms | A writer's longest wait, ms | Peak memory so far, MB |")
        print("|---|---|---|---|---|")
        searches(config, options.events)
        for count in (2, 20_000, 200_000):
            with measured(f"The first {count:,} lines of CSV"):
                deque(itertools.islice(csv_lines(config, read_events(config)), count), maxlen=0)
        outcome = erasures(config)
        with beside_a_writer(config, "A backup"):
            back_up(config, Path(folder, "backup"), PASSPHRASE)
        with measured("A restore onto a new board"):
            new = Config(terminal=TerminalConfig(state=Path(folder, "new")))
            restore(new, Path(folder, "backup"), PASSPHRASE)
        print(f"\n{outcome}")


if __name__ == "__main__":
    main()
