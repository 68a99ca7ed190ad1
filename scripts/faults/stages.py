"""An exception, a NaN and a stall in each stage, while someone who is enrolled stands at the gate.

Her simulated visit must be denied, and her next one, with the fault gone, must be granted.
"""

from __future__ import annotations

import dataclasses
import logging
import pkgutil
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
from rig import Relay, admit_ada, configure, options, visit, wait_until

from edge.daemon import terminal as daemon
from edge.demo.visits import SCRIPTS, act_out
from edge.pipeline import Pipeline

# With whether it gives numbers that may be NaN. The others give pictures, verdicts or counts.
STAGES = {
    "edge.vision.stillness.Stillness.is_still": False,
    "edge.vision.sighting.is_day": False,
    "edge.bundle.session.to_tensor": True,
    "edge.bundle.runtimes.LiteRtSession.run": True,
    "edge.bundle.runtimes.OnnxSession.run": True,
    "edge.vision.detect.Detector.find": True,
    "edge.vision.align.similarity": True,
    "edge.vision.quality._sharpness": True,
    "edge.liveness.gate.gate_input": True,
    "edge.liveness.judge.Judge.read": True,
    "edge.liveness.bands.face_in_both": False,
    "edge.pipeline.fuse": False,
    "edge.matching.embed.Embedder.hallucinate": False,
    "edge.matching.embed.Embedder._embed": True,
    "edge.matching.space.Space.place": True,
    "edge.matching.gallery.threshold": True,
    "edge.matching.gallery.Gallery.identify": True,
    "edge.vision.track.Tracker.follow": False,
    "edge.access.doorkeeper.weigh": False,
    "edge.daemon.usher.objection": False,
}
# By day the two bands' views are mostly so alike that nothing is hallucinated.
AT_NIGHT = ("hallucinate",)
BETWEEN_VISITS_S = 100
AS_WANTED = "denied, then recovered"


def with_nan(value: Any) -> Any:
    """Every floating-point number in it."""
    if isinstance(value, float | np.ndarray):
        return value * np.nan
    if isinstance(value, list | tuple):
        return type(value)(map(with_nan, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **{k: with_nan(v) for k, v in vars(value).items()})
    return value


class Gate:
    def __init__(self, stack: ExitStack, folder: Path, sleeps: bool) -> None:
        """Unless it `sleeps`, a stall only moves the terminal's clock on."""
        self._relay, self._sleeps, self._skipped_s = Relay(stack, folder), sleeps, 0.0
        clock = SimpleNamespace(monotonic=lambda: time.monotonic() + self._skipped_s)
        stack.enter_context(patch.object(daemon, "time", clock))
        config = configure(folder, self._relay.section)
        pipeline = Pipeline(config)
        admit_ada(config, pipeline)
        self._day, self._night = (list(act_out(s, pipeline.detector))[:3] for s in SCRIPTS[:2])
        terminal = daemon.Terminal(config, pipeline, lambda _: None, replayed=True)
        self._terminal, self._now_s = stack.enter_context(terminal.running()), 0.0

    def trial(self, stage: str, fault: str) -> str:
        real, struck_at = pkgutil.resolve_name(stage), set[float]()
        film = self._night if stage.endswith(AT_NIGHT) else self._day

        def faulty(*given: Any) -> Any:
            is_frames_first = self._now_s not in struck_at
            struck_at.add(self._now_s)
            if fault == "exception":
                raise RuntimeError("an injected fault")
            if fault == "stall" and is_frames_first:
                self._stall(1.1 * daemon.DEADLINE_S)
            return with_nan(real(*given)) if fault == "NaN" else real(*given)

        pulses = self._relay.pulses()
        with patch(stage, faulty):
            try:
                is_granted = visit(self._terminal, film, self._clock())
            except RuntimeError:
                return "CRASHED"
        if is_granted or self._relay.pulses() > pulses:
            self._terminal.finish_pulse()
            return "GRANTED"
        wait_until(lambda: visit(self._terminal, film, self._clock()), "a grant")
        wait_until(lambda: self._relay.pulses() > pulses, "its pulse")
        return AS_WANTED if struck_at else "NEVER REACHED"

    def _stall(self, seconds: float) -> None:
        if self._sleeps:
            time.sleep(seconds)
        else:
            self._skipped_s += seconds

    def _clock(self) -> Iterator[float]:
        self._now_s += BETWEEN_VISITS_S
        while True:
            self._now_s += 0.1
            yield self._now_s


def main() -> None:
    asked, ends = options(__doc__, sleep=1), Counter[str]()
    logging.disable()
    warnings.simplefilter("ignore", RuntimeWarning)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        gate = Gate(stack, Path(scratch), bool(asked.sleep))
        for stage, has_numbers in STAGES.items():
            for fault in ("exception", "stall", "NaN")[: 2 + has_numbers]:
                if (end := gate.trial(stage, fault)) != AS_WANTED:
                    print(f"{stage}, {fault}: {end}", flush=True)
                ends[f"{fault}: {end}"] += 1
    print(f"{len(STAGES)} stages. {dict(ends)}")
    sys.exit(not all(each.endswith(AS_WANTED) for each in ends))


if __name__ == "__main__":
    main()
