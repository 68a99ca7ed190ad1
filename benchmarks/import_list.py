"""`nightgate people import` on lists of real faces, and looking people up in a large store.

Give it folders of PERSON/*.jpg. Each photo is a row, under its person's id. The people in the large
store are simulated: numbered names, and random embeddings.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from stores import fill

from edge.access.rules import Terms
from edge.capture.photos import read_photo
from edge.config import Config, TerminalConfig, load_config
from edge.operations.directory import search_people
from edge.operations.rules import set_group
from edge.operations.spreadsheet import csv_row
from edge.pipeline import Pipeline
from edge.store import people, terms
from edge.store.database import open_database, transaction

ROWS, PEOPLE = (800, 8000), 100_000
MARGIN = 40
SEARCHES = ("", "person", "son 9999", "0009", "4242", "staff", "nobody")


def write_lists(scratch: Path, folders: list[Path]) -> None:
    """Each list is also written with a later date for everyone."""
    photos = [photo for folder in folders for photo in sorted(folder.glob("*/*.jpg"))][: max(ROWS)]
    ids = {name: n for n, name in enumerate(dict.fromkeys(p.parent.name for p in photos))}
    for number, photo in enumerate(photos):
        # An aligned face fills its picture, and would count as cut off.
        padded = np.pad(read_photo(photo), [(MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)])
        cv2.imwrite(str(scratch / f"{number}.jpg"), padded)
    for size in ROWS:
        for year in (2040, 2041):
            rows = [
                (f"{ids[photo.parent.name]:05}", photo.parent.name, f"{n}.jpg", f"{year}-12-31")
                for n, photo in enumerate(photos[:size])
            ]
            text = "".join(map(csv_row, [("id", "name", "photo", "valid until"), *rows]))
            (scratch / f"{size}-{year}.csv").write_text(text, encoding="utf-8")


def fill_large(state: Path) -> None:
    fill(state, Pipeline(load_config(None)), PEOPLE)
    set_group(Config(terminal=TerminalConfig(state=state)), "Staff", {})
    with open_database(state) as database, transaction(database):
        for number, each in enumerate(people.listing(database)):
            people.set_external_id(database, each.person, f"{number:07}")
            own = Terms(groups=("Staff",), card=f"{number}", valid_until=date(2040, 12, 31))
            terms.save(database, each.person, own)


def cost(state: Path, *words: str | Path) -> str:
    """With how long another writer, such as the daemon, had to wait at worst."""
    command = [Path(sys.executable).with_name("nightgate"), "people", *words]
    environment, waits_s = os.environ | {"NIGHTGATE_STATE": str(state)}, [0.0]
    with open_database(state) as database, tempfile.TemporaryFile("w+") as output:
        started_s = time.perf_counter()
        child = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.DEVNULL)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            asked_s = time.perf_counter()
            with transaction(database):
                waits_s.append(time.perf_counter() - asked_s)
            time.sleep(0.05)
        took_s, usage = time.perf_counter() - started_s, ended[2]
        output.seek(0)
        lines = output.readlines()
    result = lines[-1].strip() if "Refused" in lines[-1] else f"{len(lines):,} lines"
    return (
        f"{took_s:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{usage.ru_maxrss // 1024} MB, others waited {1000 * max(waits_s):.0f} ms. {result}"
    )


def main(folders: list[Path]) -> None:
    # Prepared in another process, because a child inherits its parent's peak memory.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as other:
        scratch = Path(name)
        other.submit(write_lists, scratch, folders).result()
        for size in ROWS if folders else ():
            state, first = scratch / f"state-{size}", scratch / f"{size}-2040.csv"
            print(f"{size} rows: {cost(state, 'import', first)}")
            print(f"  again: {cost(state, 'import', first)}")
            print(f"  new dates: {cost(state, 'import', scratch / f'{size}-2041.csv')}", flush=True)
        other.submit(fill_large, large := scratch / "large").result()
        for words in (["list"], ["list", "--json"], ["export"]):
            print(f"{PEOPLE:,} people, {' '.join(words)}: {cost(large, *words)}")
        for text in SEARCHES:
            search = partial(search_people, Config(terminal=TerminalConfig(state=large)), text)
            wall_ms, cpu_ms = (
                1000 * statistics.median(timeit.repeat(search, timer=timer, number=1, repeat=9))
                for timer in (time.perf_counter, time.process_time)
            )
            print(f"  {text!r}: {wall_ms:.0f} ms ({cpu_ms:.0f} of CPU), {search().total} found")


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
