"""The demo on simulated visits."""

from __future__ import annotations

import itertools
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from edge.capture.recording import REPLAY_FPS
from edge.config import ModelsConfig
from edge.daemon.terminal import Terminal
from edge.demo.picture import Card, draw
from edge.demo.stage import Stage, set_stage, summary
from edge.demo.visits import ENROLLED, ENROLLED_NAME, SCRIPTS, Script, act_out
from edge.operations.enrol import enrol, read_templates
from edge.values import Pair

# Between visits, in recorded seconds: long enough for the terminal to forget the last one.
PAUSE_S = 100


def simulated_demo(models: ModelsConfig, picture: Path) -> bool:
    """True if the door opened for exactly those it should."""
    with set_stage(models) as stage:
        made = read_templates(stage.pipeline, [ENROLLED])
        enrol(stage.config, stage.pipeline, ENROLLED_NAME, made)
        print(f"Enrolled {ENROLLED_NAME} from one public-domain portrait, and armed every mode.")
        print("These visits are simulated from portraits: they show the wiring, not the accuracy.")
        with stage.terminal(replayed=True).running() as terminal:
            print(f"At start-up the virtual relay received {stage.relay.received()}.")
            cards = [
                _play(script, stage, terminal, itertools.count(number * PAUSE_S, 1 / REPLAY_FPS))
                for number, script in enumerate(SCRIPTS)
            ]
    draw("Nightgate: simulated visits through the real daemon and models", cards, picture)
    right = sum(c.granted == s.should_open for c, s in zip(cards, SCRIPTS, strict=True))
    print(f"\n{right} of {len(cards)} visits ended as they should. Picture: {picture}")
    return right == len(cards)


def _play(script: Script, stage: Stage, terminal: Terminal, clock: Iterator[float]) -> Card:
    times_ms = []
    for images in act_out(script, stage.pipeline.detector):
        started_s = time.perf_counter()
        terminal.handle(Pair(images, next(clock)))
        times_ms.append(1000 * (time.perf_counter() - started_s))
    terminal.end_visit()
    terminal.finish_pulse()
    events = list(stage.decisions(wait_s=0.1))
    result = "; ".join(map(summary, events)) or "no decision"
    print(f"\n{script.label} (simulated)\n  decision  {result}")
    print(f"  time      {statistics.median(times_ms):.0f} ms for each pair of frames")
    print(f"  relay     {stage.relay.received()}")
    return Card(script.label, images, any(event.details["unlocked"] for event in events), result)
