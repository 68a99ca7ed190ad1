"""The running daemon: time to the relay, CPU on an empty scene, memory, and time to start."""

from __future__ import annotations

import os

# Read once, when NumPy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import itertools
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from stores import fill

from edge.capture.recording import REPLAY_FPS
from edge.config import Config, TerminalConfig, load_config
from edge.config.door import DoorConfig
from edge.daemon.terminal import Terminal
from edge.demo.bench import Images
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.operations.arming import arm_by_force
from edge.operations.enrol import enrol, read_templates
from edge.pipeline import Pipeline
from edge.simulate.camera import add_noise
from edge.values import BANDS, Pair
from firmware_bridge.lcus import command

VISITS, WATCHED_S = 100, 8
# Between visits, on the terminal's clock, so that each is a new one.
PAUSE_S = 10


def empty_scene() -> list[Images]:
    wall, rng = np.full((480, 640, 3), (120, 130, 140), np.uint8), np.random.default_rng(0)
    return [{band: add_noise(wall, 3, rng) for band in BANDS} for _ in range(12)]


def paced(frames: list[Images], count: int, skipped_s: float = 0) -> Iterator[Pair]:
    first_s = time.monotonic()
    for number, images in zip(range(count), itertools.cycle(frames)):
        due_s = first_s + number / REPLAY_FPS
        time.sleep(max(0, due_s - time.monotonic()))
        yield Pair(images, due_s + skipped_s)


def to_the_relay_ms(terminal: Terminal, board: int, visit: list[Images], number: int) -> float:
    """From the first frame that shows the face, on a terminal that had gone to sleep."""
    *before, first = paced([*empty_scene()[:2], visit[0]], 3, number * PAUSE_S)
    for pair in before:
        terminal.handle(pair)
    heard, started_s = b"", time.monotonic()
    for pair in paced(visit, len(visit), first.time_s - started_s):
        terminal.handle(pair)
        while select.select([board], [], [], 0.02)[0]:
            if command(1, True) in (heard := heard + os.read(board, 64)):
                return 1000 * (time.monotonic() - started_s)
    raise SystemExit("A visit was not granted, so its time means nothing.")


def cpu_share(terminal: Terminal, frames: list[Images]) -> float:
    """Of one core, over every thread."""
    used_s = time.process_time()
    for pair in paced(frames, WATCHED_S * REPLAY_FPS, VISITS * PAUSE_S):
        terminal.handle(pair)
    return (time.process_time() - used_s) / WATCHED_S


def in_this_process(state: Path, pipeline: Pipeline, visit: list[Images]) -> Iterator[str]:
    board, port = os.openpty()
    door = DoorConfig(driver="lcus", port=Path(os.ttyname(port)), unlock_s=0.1)
    config = Config(terminal=TerminalConfig(state=state), door=door)
    arm_by_force(config)
    with Terminal(config, pipeline, lambda _: None, replayed=True).running() as terminal:
        times = [to_the_relay_ms(terminal, board, visit, number) for number in range(VISITS)]
        busy, idle = (cpu_share(terminal, frames) for frames in (visit, empty_scene()))
    median, slow = np.percentile(times, [50, 99])
    yield f"First frame to relay byte: median of {VISITS} visits | {median:.0f} ms"
    yield f"Its 99th percentile | {slow / median:.2f} times that"
    yield f"CPU, frames from memory | {_idle_and_busy(idle, busy)}"


@contextmanager
def daemon(state: Path, frames: list[Images]) -> Iterator[tuple[Path, float]]:
    """`nightgate run` on looping JPEG files. Yields its folder in /proc, and its time to start."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = f'[terminal]\nstate = "{state}"\n'
        for band in BANDS:
            Path(scratch, band).mkdir()
            settings += f'[cameras.{band}]\ndriver = "recording"\npath = "{band}"\nloop = true\n'
            for number, images in enumerate(frames):
                cv2.imwrite(f"{scratch}/{band}/{number}.jpg", images[band])
        Path(scratch, "gate.toml").write_text(settings)
        words = [
            str(Path(sys.executable).with_name("nightgate")),
            "run",
            "--config",
            f"{scratch}/gate.toml",
        ]
        started_s = time.monotonic()
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            try:
                if not any("is watching" in line for line in process.stderr or ()):
                    raise SystemExit("The daemon did not start.")
                yield Path(f"/proc/{process.pid}"), time.monotonic() - started_s
            finally:
                process.terminate()


def watch(state: Path, frames: list[Images]) -> tuple[float, dict[str, int]]:
    """The daemon's share of one core, and its memory in MB."""
    with daemon(state, frames) as (folder, _):
        before = _cpu_s(folder)
        time.sleep(WATCHED_S)
        lines = map(str.split, (folder / "status").read_text().splitlines())
        memory = {words[0]: int(words[1]) // 1024 for words in lines if words[-1] == "kB"}
        return (_cpu_s(folder) - before) / WATCHED_S, memory


def _cpu_s(folder: Path) -> float:
    return sum(map(int, (folder / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def _idle_and_busy(idle: float, busy: float) -> str:
    return f"{idle:.1%} of a core when empty, {busy:.1%} when busy: {idle / busy:.2f}"


def rows(folder: Path) -> Iterator[str]:
    pipeline = Pipeline(load_config(None))
    visit = list(act_out(SCRIPTS[0], pipeline.detector))
    for size in (10_000, 100_000):
        fill(folder / str(size), pipeline, size)
    state = folder / "10000"
    enrol(
        Config(terminal=TerminalConfig(state=state)),
        pipeline,
        "Ada",
        read_templates(pipeline, [ENROLLED]),
    )
    yield from in_this_process(state, pipeline, visit)
    (busy, memory), (idle, _) = watch(state, visit), watch(state, empty_scene())
    yield f"CPU, decoding two JPEG streams too | {_idle_and_busy(idle, busy)}"
    yield f"Resident memory, busy | {memory['VmRSS:']} MB"
    yield f"The most, while starting | {memory['VmHWM:']} MB"
    with daemon(folder / "100000", visit) as (_, started_s):
        yield f"Start to ready, 100,000 people | {started_s:.1f} s"


def main() -> None:
    print("\n| 10,000 people, 15 frames a second | |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows(Path(scratch)):
            print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
