"""The terminal: pairs in, door and events out. `run`, `replay` and the demo all feed this."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from edge.access.beckon import Beckoner
from edge.access.doorkeeper import WARY_S, Doorkeeper, RepeatedAttempts, Verdict
from edge.access.evidence import Outcome
from edge.config import Config
from edge.daemon.door.doorway import Doorway
from edge.daemon.gauges import Gauges
from edge.daemon.pair_keeper import Granted, PairKeeper
from edge.daemon.passing_faults import PassingFaults
from edge.daemon.roster import Roster
from edge.daemon.usher import Usher
from edge.errors import ModelError
from edge.operations.arming import note_camera
from edge.pipeline import Pipeline
from edge.store.events import Event
from edge.store.lock import sole_terminal
from edge.values import Band, Mode, Observation, Pair, Reason
from edge.vision.sighting import mode_of
from edge.vision.stillness import Stillness
from edge.vision.track import Tracker

log = logging.getLogger(__name__)

# By then the person in the frame may no longer be the person at the door.
DEADLINE_S = 2.0

_LENS_COVERED = (
    "The visible camera is dark while the NIR camera sees daylight, so nobody is let in. "
    "Uncover its lens."
)


class Terminal:
    def __init__(
        self, config: Config, pipeline: Pipeline, on_event: Callable[[Event], None], replayed: bool
    ) -> None:
        self.config, self.pipeline, self.gauges = config, pipeline, Gauges()
        self.doorway = Doorway(config, on_event, replayed)
        journal = self._journal = self.doorway.journal
        self.report_fault, self.clear_fault = journal.report_fault, journal.clear_fault
        self.roster = Roster(config, pipeline, journal, self.gauges.give_way)
        self._used = self.roster.latest
        """The copy by which the last face was named."""
        self._tracker, self._stillness, self._beckoner = Tracker(), Stillness(), Beckoner()
        self._doorkeeper = Doorkeeper(config.access.frames, pipeline.same_face)
        self._pairs = PairKeeper(config.terminal.state)
        self._now_s = self._began_s = 0.0
        self._faults = PassingFaults(journal)
        self.usher = Usher(self.doorway, self.roster, self._faults, self._check_deadline)
        self.front_ends = ExitStack()
        """Closed last, so that the last events can still be delivered."""

    @contextmanager
    def running(self, patient: bool = False) -> Iterator[Terminal]:
        """On the way out, in this order: the door locks, events are saved, then delivered."""
        with ExitStack() as stack:
            state, model = self.config.terminal.state, self.pipeline.bundle.embedding_version
            stack.enter_context(sole_terminal(state, model))
            stack.enter_context(self.front_ends)
            for worker in (self.roster, self._pairs):
                worker.start()
                stack.callback(worker.stop, 1.0)
            stack.enter_context(self.doorway.running(patient))
            stack.callback(self.end_visit)
            self._report_old_models()
            yield self

    def reconfigure(self, config: Config) -> None:
        """For all but the terminal's own section and the models'."""
        self.doorway.reconfigure(config)
        self._doorkeeper.frames = config.access.frames
        self.config, self.pipeline.false_accept_rate = config, config.access.false_accept_rate

    @property
    def armed(self) -> dict[Mode, str]:
        return self.usher.armed

    def handle(self, pair: Pair) -> Observation:
        with self.gauges.judging():
            self._now_s, self._began_s = pair.time_s, time.monotonic()
            self._faults.pass_time(pair.time_s)
            seen, track, verdicts = self._weigh(pair)
            self._act(verdicts)
        if any(isinstance(verdict, Outcome) and verdict.granted for verdict in verdicts):
            self._keep_pair(seen)
        if self._beckoner.is_due(track, seen, pair.time_s):
            self.usher.beckon()
        if seen.reason is Reason.LENS_COVERED:
            self._faults.note("lens_covered", _LENS_COVERED)
        self.gauges.note(pair, seen)
        return seen

    def pass_time(self, now_s: float) -> None:
        """With no frames coming, a visit must still come to an end."""
        self._act(self._doorkeeper.follow(self._tracker.follow(None, now_s), now_s))

    def end_visit(self) -> None:
        self._act(self._doorkeeper.follow(None, self._now_s))

    def finish_pulse(self) -> None:
        if self.doorway.door:
            self.doorway.door.finish_pulse()

    def camera_opened(self, band: Band, identity: str) -> None:
        """Returns only once any mode that this camera disarms is seen to be so."""
        if disarmed := note_camera(self.config, band, identity):
            message = (
                f"The {band} camera is now {identity}, so these modes are disarmed: "
                f"{', '.join(disarmed)}. Run `nightgate commission` again."
            )
            self._warn("camera_changed", message)
            self.roster.wait_for_next_read()

    def _keep_pair(self, granted: Observation) -> None:
        is_tested = granted.mode == "both" and self.armed.get("both") == "commissioned"
        if self.config.calibration.keep_pairs and is_tested and granted.person:
            pair = Granted(granted.person, granted.crops, self._used.revision)
            self._pairs.offer(pair, granted.margin)

    def _warn(self, reason: str, message: str) -> None:
        """A fault that is told once, since the daemon cannot see when it is over."""
        log.error("%s", message)
        self._journal.record("fault", reason=reason, message=message)

    def _report_old_models(self) -> None:
        if self.roster.latest.site.calibration_is_outdated:
            self._warn(
                "calibration_outdated",
                "The models changed, or one of the calibration's people was erased, so only its "
                "stricter thresholds are in force. Run `nightgate calibrate` again.",
            )
        for mode, judge in self.roster.latest.site.judges.items():
            if judge.version != self.pipeline.judge.version:
                self._warn(
                    "liveness_model_refused",
                    f"The new liveness model failed on the stored samples of mode {mode}, so the "
                    "old one still runs. Run `nightgate commission` again.",
                )

    def _weigh(self, pair: Pair) -> tuple[Observation, int | None, list[Verdict]]:
        try:
            seen = self._observe(pair)
            track = self._tracker.follow(seen.place, pair.time_s)
            # Whoever waits until their hours begin need not walk away and come back.
            if self.usher.relents(seen.person, self._used):
                self._doorkeeper.forget_match()
            return seen, track, self._doorkeeper.see(track, seen, pair.time_s)
        except Exception as error:
            self._faults.note_failure(error)
            # Evidence that missed a frame must not go on to a grant.
            self._doorkeeper = Doorkeeper(self._doorkeeper.frames, self.pipeline.same_face)
            return Observation(Reason.ERROR, next(iter(pair.images))), None, []

    def _check_deadline(self) -> None:
        if time.monotonic() - self._began_s > DEADLINE_S:
            raise ModelError(f"A frame took over {DEADLINE_S:g} s. Check the board's load.")

    def _observe(self, pair: Pair) -> Observation:
        """Safety rule 1: whatever goes wrong in any stage becomes a denial."""
        try:
            if self._stillness.is_still(pair):
                return Observation(Reason.NO_FACE, mode_of(pair))
            self._used = self.roster.current()
            seen = self.pipeline.observe(pair, self._used.site)
            # One missed detection must not end a track, and with it any evidence of an attack.
            is_empty = seen.reason is Reason.NO_FACE and not self._tracker.follow(None, pair.time_s)
            self._stillness.note(pair, is_empty)
            self._check_deadline()
        except Exception as error:
            self._faults.note_failure(error)
            return Observation(Reason.ERROR, mode_of(pair))
        return seen

    def _act(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            if isinstance(verdict, RepeatedAttempts):
                message = f"Several pictures were shown. Grants take longer for {WARY_S:g} s."
                self._journal.record("alert", reason="repeated_attempts", message=message)
            else:
                self.gauges.decisions[self.usher.answer(verdict, self._used).value] += 1
