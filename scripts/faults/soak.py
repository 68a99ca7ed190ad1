"""Simulated visits to one running terminal, while its cameras, relay and broker drop out.

The models, camera threads, store, door, console and broker are the real ones. Only the cameras'
driver is replaced, by one that films as fast as frames are judged, on a clock of its own.

With `--judged N`, the models run in only one visit of N. In the others, a frame gets the answer
that they last gave for it.
"""

from __future__ import annotations

import gc
import itertools
import logging
import queue
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from rig import Relay, admit_ada, configure, options, start_broker, wait_until

from edge.capture.recording import REPLAY_FPS
from edge.config import Config
from edge.config.cameras import CameraConfig
from edge.daemon.cameras.rig import Cameras
from edge.daemon.desk import Desk
from edge.daemon.front_ends import open_front_ends
from edge.daemon.run import watch
from edge.daemon.terminal import Terminal
from edge.demo.visits import FRAMES, Script, act_out
from edge.errors import CameraError
from edge.pipeline import Pipeline, Site
from edge.simulate.people import COLLINS, HOPPER
from edge.store.events import Event
from edge.values import BANDS, Frame, Image, Observation, Pair

# With how often each comes, in a hundred visits.
VISITORS = {
    Script("Ada at night", COLLINS, True, None, True): 78,
    Script("Ada by day", COLLINS, False, None, True): 12,
    Script("a stranger at night", HOPPER, True, None, False): 3,
    Script("a stranger by day", HOPPER, False, None, False): 1,
    Script("her print at night", COLLINS, True, "print", False): 2,
    Script("her print by day", COLLINS, False, "print", False): 2,
    Script("her photo on a phone", COLLINS, False, "screen", False): 2,
}
BETWEEN_VISITS_S = 30.0
# For one pair, on a loaded machine.
WAITS = 5
# The end of the run may hold this much more than its start, for the allocator's ups and downs.
FLAT_MB = 8.0
CAMERAS = "".join(f'[cameras.{band}]\ndriver = "v4l2"\npath = "/{band}"\n' for band in BANDS)


class Use(NamedTuple):
    megabytes: float
    threads: int
    handles: int


def use() -> Use:
    """Its own memory only. The kernel takes back pages of files, which would hide growth."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    handles = len(list(Path("/proc/self/fd").iterdir()))
    return Use(int(status["RssAnon"].split()[0]) / 1024, int(status["Threads"]), handles)


class Webcam:
    """A `Camera` that gives the frames it is handed."""

    identity = "simulated"

    def __init__(self) -> None:
        self.is_plugged_in, self._noise = True, itertools.cycle(range(256))
        self._frames: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()

    def open(self) -> Webcam:
        if not self.is_plugged_in:
            raise CameraError("The camera is absent.")
        # Ends the read of an opening that was given up as hung.
        self._frames.put(None)
        self._frames = queue.SimpleQueue()
        return self

    def film(self, image: Image, time_s: float) -> None:
        """With as little noise as makes each frame a new one."""
        # In memory of its own, as a driver gives it, so that a frame that is kept shows.
        image = image.copy()
        image.flat[0] = next(self._noise)
        self._frames.put(Frame(image, time_s))

    def unplug(self) -> None:
        self.is_plugged_in = False
        self._frames.put(None)

    def read(self) -> Frame:
        if frame := self._frames.get():
            return frame
        raise CameraError("The camera was unplugged.")

    def expose(self, stops: float) -> None:
        """Simulated frames are well exposed."""

    def close(self) -> None:
        """It holds nothing."""


class Remembering(Pipeline):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.may_recall, self.judged = False, 0
        self._answers: dict[bytes, Observation] = {}

    def observe(self, pair: Pair, site: Site, thorough: bool = False) -> Observation:
        middle_rows = b"".join(image[len(image) // 2].tobytes() for image in pair.images.values())
        if not (self.may_recall and middle_rows in self._answers):
            self._answers[middle_rows] = super().observe(pair, site, thorough)
            self.judged += 1
        return self._answers[middle_rows]


class Gate:
    def __init__(self, stack: ExitStack, folder: Path, judged: int, seed: int) -> None:
        self._judged = judged
        self.tally, self.told = Counter[str](), Counter[str]()
        self._rng, self._now_s = random.Random(seed), time.monotonic()
        self.relay = Relay(stack, folder)
        self._broker, mqtt = start_broker(stack, folder)
        config = configure(folder, f"{CAMERAS}{self.relay.section}{mqtt}settle_s = 5\n")
        pipeline = self._pipeline = Remembering(config)
        admit_ada(config, pipeline)
        self._films = {
            each: itertools.cycle(list(act_out(each, pipeline.detector))) for each in VISITORS
        }
        self._webcams = {band: Webcam() for band in BANDS}
        stack.enter_context(patch("edge.daemon.cameras.keeper.open_camera", self._open))
        terminal = Terminal(config, pipeline, self._hear, replayed=True)
        self._terminal, self.desk = stack.enter_context(terminal.running()), Desk(terminal)
        open_front_ends(terminal)
        cameras = stack.enter_context(closing(Cameras(config.cameras, terminal, patient=True)))
        self._steps = watch(terminal, cameras)

    def visit(self) -> None:
        """The visitor stays until they have an answer, or for `FRAMES` frames."""
        (visitor,) = self._rng.choices(list(VISITORS), list(VISITORS.values()))
        is_blind = not all(webcam.is_plugged_in for webcam in self._webcams.values())
        self._pipeline.may_recall = self.tally["visits"] % self._judged > 0
        decisions = self._terminal.gauges.decisions
        before, is_seen = decisions.copy(), True
        for images in itertools.islice(self._films[visitor], FRAMES):
            self._now_s += 1 / REPLAY_FPS
            for band, webcam in self._webcams.items():
                webcam.film(images[band], self._now_s)
            is_seen = any(itertools.islice(self._steps, 1 if self._has_lost_a_camera() else WAITS))
            if decisions != before or not is_seen:
                break
        self._now_s += BETWEEN_VISITS_S
        self._terminal.pass_time(self._now_s)
        is_granted = decisions["match"] > before["match"]
        kind = "enrolled" if visitor.should_open else "others"
        self.tally.update({"visits": 1, "granted": is_granted})
        self.tally[kind if is_seen or is_granted else "unseen"] += 1
        self.tally["pairs judged"] = self._pipeline.judged
        self.tally["wrong"] += is_granted and (is_blind or not visitor.should_open)
        # A pseudo-terminal holds only so much.
        if self.tally["visits"] % 100 == 0:
            self.relay.pulses()

    def drop_out(self, part: str, visits: int) -> None:
        """Visits go on until the fault is reported, and until it is reported to be over."""
        if part == "relay":
            self.relay.unplug()
            self._visit_until(part, is_fault=True, least=visits)
            self.relay.plug_in()
        elif part == "broker":
            self._broker.kill()
            self._visit_until(part, is_fault=True, least=visits)
            self._broker.restart()
        else:
            band = self._rng.choice(BANDS)
            part, webcam = f"camera_{band}", self._webcams[band]
            webcam.unplug()
            self._visit_until(part, is_fault=True, least=1)
            webcam.is_plugged_in = True
        self._visit_until(part, is_fault=False, least=1)

    def _visit_until(self, reason: str, is_fault: bool, least: int) -> None:
        def has_come() -> bool:
            self.visit()
            return (reason in self.desk.state().faults) == is_fault

        for _ in range(least - 1):
            self.visit()
        wait_until(has_come, f"the fault {reason} to {'begin' if is_fault else 'end'}")

    def _has_lost_a_camera(self) -> bool:
        return any(
            each.startswith("camera") for each in self._terminal.doorway.journal.faults.copy()
        )

    def _open(self, camera: CameraConfig) -> Webcam:
        return next(each for band, each in self._webcams.items() if band in camera.source).open()

    def _hear(self, event: Event) -> None:
        self.told["unlocked"] += event.details.get("unlocked", False)
        if event.type == "fault":
            self.told[event.details["reason"]] += 1


def soak(gate: Gate, visits: int, every: int) -> Iterator[Use]:
    """One drop-out in `every` visits, and then what the process uses with all parts back."""
    for part in itertools.cycle(["relay", "broker", "camera"]):
        goal = min(gate.tally["visits"] + every, visits)
        gate.drop_out(part, every // 5)
        gate.tally[f"{part} drop-outs"] += 1
        while gate.tally["visits"] < goal:
            gate.visit()
        yield use()
        if gate.tally["visits"] >= visits and gate.tally["camera drop-outs"]:
            return


def main() -> None:
    asked, uses = options(__doc__, visits=100_000, every=500, minutes=600, judged=1), []
    logging.disable()
    # As `nightgate run` has it, so that the collector hides nothing.
    gc.set_threshold(100_000)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        gate = Gate(stack, Path(scratch), asked.judged, asked.seed)
        ends_s = time.monotonic() + 60 * asked.minutes
        for now in soak(gate, asked.visits, asked.every):
            uses.append(now)
            print(f"{time.strftime('%X')} {dict(gate.tally)} {now}", file=sys.stderr, flush=True)
            if time.monotonic() > ends_s:
                break
        wait_until(lambda: gate.desk.status().backlog == 0, "the events to be delivered")
        pulses = gate.relay.pulses()
    # From the second tenth, by when caches are full. A thread or handle may be there in passing.
    tenth = max(len(uses) // 10, 1)
    early, late = (Use(*map(min, *part, *part)) for part in (uses[tenth:][:tenth], uses[-tenth:]))
    print(f"Visits: {dict(gate.tally)}\nEvents: {dict(gate.told)}\nPulses at the relay: {pulses}")
    print(f"Early: {early}\nLate: {late}")
    has_grown = any(b - a > room for a, b, room in zip(early, late, (FLAT_MB, 0, 0), strict=True))
    sys.exit(has_grown or gate.tally["wrong"] > 0 or not 0 < pulses <= gate.tally["granted"])


if __name__ == "__main__":
    main()
