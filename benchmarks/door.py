"""From a decision to the first byte of its unlock, on a pseudo-terminal."""

from __future__ import annotations

import os
import select
import tempfile
import time
from pathlib import Path

import numpy as np

from edge.config import Config, TerminalConfig, load_config
from edge.config.door import DoorConfig
from edge.daemon.terminal import Terminal
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.operations.arming import arm_by_force
from edge.operations.enrol import enrol, read_templates
from edge.pipeline import Pipeline, Site
from edge.values import Observation, Pair

VISITS, UNLOCK_S = 200, 0.1


class Stamped(Pipeline):
    """Notes when the last stage ended, so that evidence, rules and the door's thread are timed."""

    def observe(self, pair: Pair, site: Site, thorough: bool = False) -> Observation:
        seen = super().observe(pair, site, thorough)
        self.decided_s = time.perf_counter()
        return seen


def to_the_byte_ms(terminal: Terminal, pipeline: Stamped, board: int, visit: list[Pair]) -> float:
    granted = terminal.gauges.decisions["match"]
    for pair in visit:
        terminal.handle(pair)
        if terminal.gauges.decisions["match"] > granted:
            if not select.select([board], [], [], 1)[0]:
                break
            took_ms = 1000 * (time.perf_counter() - pipeline.decided_s)
            terminal.finish_pulse()
            os.read(board, 64)
            return took_ms
    raise SystemExit("A visit did not unlock, so its time means nothing.")


def main() -> None:
    pipeline, (board, port) = Stamped(load_config(None)), os.openpty()
    frames = list(act_out(SCRIPTS[0], pipeline.detector))
    with tempfile.TemporaryDirectory() as state:
        door = DoorConfig(driver="lcus", port=Path(os.ttyname(port)), unlock_s=UNLOCK_S)
        config = Config(terminal=TerminalConfig(state=Path(state)), door=door)
        arm_by_force(config)
        enrol(config, pipeline, "Ada", read_templates(pipeline, [ENROLLED]))
        with Terminal(config, pipeline, lambda _: None, replayed=True).running() as terminal:
            os.read(board, 64)
            visits = (
                [Pair(f, 10 * n + i / 15) for i, f in enumerate(frames)] for n in range(VISITS)
            )
            times_ms = [to_the_byte_ms(terminal, pipeline, board, visit) for visit in visits]
    median, slow = np.percentile(times_ms, [50, 99])
    print(f"\nDecision to the first serial byte, {VISITS} grants: median {median:.2f} ms, ", end="")
    print(f"99th percentile {slow:.2f} ms, worst {max(times_ms):.2f} ms.")


if __name__ == "__main__":
    main()
