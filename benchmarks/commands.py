"""Times the commands as a user meets them, on a small store and on a large one.

The people beside the demo's are random embeddings, and the frames are the demo's simulated ones.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
from stores import fill

from edge.config import load_config
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.pipeline import Pipeline

SIZES = (100, 1000, 10_000)
EVENTS_A_PERSON = 20


def record_visit(folder: Path, pipeline: Pipeline) -> list[str]:
    for number, images in enumerate(act_out(SCRIPTS[0], pipeline.detector)):
        for band, image in images.items():
            (folder / band).mkdir(exist_ok=True)
            cv2.imwrite(str(folder / band / f"{number}.jpg"), image)
    return ["--vis", str(folder / "vis"), "--nir", str(folder / "nir")]


def cost(words: list[str], state: Path) -> str:
    """Wall time and peak memory."""
    words = [word.replace("STATE", str(state)) for word in words]
    command = [str(Path(sys.executable).with_name("nightgate")), *words]
    environment, started_s = os.environ | {"NIGHTGATE_STATE": str(state)}, time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`nightgate {words[0]}` failed, so its time means nothing.")
    return f"{time.perf_counter() - started_s:.2f} s, {usage.ru_maxrss // 1024} MB"


def table(folder: Path, visit: list[str]) -> Iterator[str]:
    commands = {
        "--help": ["--help"],
        "people add": ["people", "add", "New", str(ENROLLED)],
        "people list": ["people", "list"],
        "people set": ["people", "set", "New", "--extra-time"],
        "people export": ["people", "export"],
        "groups set": ["groups", "set", "Staff"],
        "door lockdown": ["door", "lockdown"],
        "door release": ["door", "release"],
        "privacy purge": ["privacy", "purge"],
        "inspect, 12 pairs": ["inspect", *visit],
        "replay, 12 pairs": ["replay", *visit],
        "events --last 20": ["events", "--last", "20"],
        f"events, {EVENTS_A_PERSON} a person": ["events"],
        "backup": ["backup", "STATE.backup", "--passphrase-file", str(folder / "passphrase")],
        "people remove": ["people", "remove", "New"],
    }
    (folder / "passphrase").write_text("only a benchmark")
    yield f"| Enrolled | {' | '.join(f'{size:,}' for size in SIZES)} |"
    yield "|---" * (len(SIZES) + 1) + "|"
    for name, words in commands.items():
        yield f"| {name} | {' | '.join(cost(words, folder / str(size)) for size in SIZES)} |"


def prepare(folder: Path) -> list[str]:
    pipeline = Pipeline(load_config(None))
    for size in SIZES:
        fill(folder / str(size), pipeline, size, EVENTS_A_PERSON)
    return record_visit(folder, pipeline)


def main() -> None:
    # Prepared in another process, because a child inherits its parent's peak memory.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as other:
        print("", *table(Path(scratch), other.submit(prepare, Path(scratch)).result()), sep="\n")


if __name__ == "__main__":
    main()
