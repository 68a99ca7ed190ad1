"""Leading a commissioning on the terminal's own cameras, one step at a time."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from contextvars import copy_context
from dataclasses import replace

from edge.config import Config
from edge.daemon.apart import Apart
from edge.daemon.control import Actions
from edge.daemon.roster import MAX_AGE_S
from edge.daemon.worker import describe
from edge.errors import InputError
from edge.operations.commission.collector import Collector
from edge.operations.commission.presentations import MAX_SHOTS
from edge.operations.commission.steps import Progress, steps_of
from edge.operations.commission.trial import FRAMES
from edge.operations.history import note
from edge.values import Mode, Pair, Reason

SHOWING_S = 3.0
MAX_TRIES = 10
# The door must not stay out of service because an installer walked away.
PATIENCE_S = 600.0
# Nor because the process that does the work hangs.
HUNG_S = 900.0

NextPair = Callable[[float], Pair | None]
Hold = Callable[[], AbstractContextManager[None]]


class CameraGuide:
    """See `Guide`. Inside `hold()`, faces must unlock nothing."""

    def __init__(self, config: Config, next_pair: NextPair, hold: Hold = nullcontext) -> None:
        self._config, self._next_pair, self._hold = config, next_pair, hold
        self._run: _Run | None = None
        self._starting = threading.Lock()

    @property
    def actions(self) -> Actions:
        calls = (self.begin, self.look, self.progress, self.cancel)
        return {f"commission_{call.__name__}": call for call in calls}

    def begin(self, mode: Mode) -> None:
        if mode not in self._config.cameras.modes:
            raise InputError(f"These cameras have no mode {mode}. `nightgate status` lists theirs.")
        with self._starting:
            if self._run and not self._run.progress.is_over:
                raise InputError(
                    "A commissioning is under way. Finish it, stop it in the console, or leave it "
                    f"alone for {PATIENCE_S / 60:g} minutes."
                )
            self._run = _Run(self._config, mode, self._next_pair, self._hold)
        note(self._config, "commissioning_begun", modes=[mode])

    def look(self, step: int) -> None:
        if self._run:
            self._run.look(step)

    def progress(self) -> Progress | None:
        return self._run.progress if self._run else None

    def cancel(self) -> None:
        if (run := self._run) and run.cancel():
            note(self._config, "commissioning_stopped", modes=[run.progress.mode])

    def close(self) -> None:
        if self._run:
            self._run.end(phase="stopped", advice="The commissioning was cut short.")


class _Run:
    def __init__(self, config: Config, mode: Mode, next_pair: NextPair, hold: Hold) -> None:
        self.progress, self._mode, self._next_pair = Progress(mode=mode), mode, next_pair
        self._changing, self._go = threading.RLock(), queue.SimpleQueue[None]()
        self._held = ExitStack()
        self._apart = self._held.enter_context(closing(Apart(Collector, config, limit_s=HUNG_S)))
        self._held.enter_context(hold())
        # In the caller's context, so that the log says who commissioned.
        lead = threading.Thread(target=copy_context().run, args=[self._lead], daemon=True)
        lead.start()

    def look(self, step: int) -> None:
        with self._changing:
            if (self.progress.phase, self.progress.done) == ("waiting", step):
                self._update(phase="looking")
                self._go.put(None)

    def cancel(self) -> bool:
        """Not while testing, since the outcome may be stored already."""
        with self._changing:
            if may_stop := self.progress.phase in ("waiting", "looking"):
                self.end(phase="stopped", advice="The commissioning was stopped.")
            return may_stop

    def end(self, **changes: object) -> None:
        with self._changing:
            if self.progress.phase == "testing":
                self._apart.close()
                # Until the terminal must have seen the outcome, which may be that it is disarmed.
                time.sleep(MAX_AGE_S)
            self._held.close()
            self._update(**changes)
            self._go.put(None)

    def _update(self, **changes: object) -> None:
        with self._changing:
            if not self.progress.is_over:
                self.progress = self.progress.model_copy(update=changes)

    def _lead(self) -> None:
        try:
            steps = steps_of(self._mode)
            for done, step in enumerate(steps, 1):
                self._showing(step.kind)
                phase = "waiting" if done < len(steps) else "testing"
                self._update(phase=phase, done=done, advice="")
            result = self._apart.call(Collector.finish, self._mode)
            phase = "passed" if result.passed else "failed"
            self.end(phase=phase, report=result.report, path=result.path)
        except Exception as error:
            self.end(phase="stopped", advice=describe(error))

    def _showing(self, kind: str) -> None:
        for tries in range(1, MAX_TRIES + 1):
            self._apart.call(Collector.begin_showing)
            try:
                self._go.get(timeout=PATIENCE_S)
            except queue.Empty:
                raise InputError("The commissioning was left alone, and has stopped.") from None
            if (problem := self._capture()) is None:
                self._apart.call(Collector.keep_showing, kind)
                return
            if tries < MAX_TRIES:
                advice = f"No usable face ({problem.value}). {problem.hint}"
                self._update(phase="waiting", advice=advice)
        raise InputError(
            f"No usable face in {MAX_TRIES} tries. Check the camera's aim and light. In NIR, use a "
            "print that shows there, such as a black-and-white laser print."
        )

    def _capture(self) -> Reason | None:
        shots, problem, started_s = 0, Reason.TOO_FEW_FRAMES, time.monotonic()
        # A slow board still gets to look at enough frames.
        spare = MAX_SHOTS
        while shots < MAX_SHOTS and (spare > 0 or time.monotonic() - started_s < SHOWING_S):
            pair = self._next_pair(1.0)
            if pair and pair.time_s < started_s:
                continue
            spare -= 1
            if pair is None:
                continue
            # Night can be commissioned by day: the visible stream is simply left out.
            if self._mode == "nir":
                pair = replace(pair, images={"nir": pair.images["nir"]})
            found = self._apart.call(Collector.look, pair, self._mode)
            shots, problem = (shots, found) if isinstance(found, Reason) else (found, problem)
        return None if shots >= FRAMES else problem
