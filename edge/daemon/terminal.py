"""The terminal: pairs in, door and events out. `run`, `replay` and the demo all feed this."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from edge.access.doorkeeper import WARY_S, Doorkeeper, RepeatedAttempts, Verdict
from edge.access.evidence import Outcome
from edge.config import Config
from edge.daemon.delivery import Delivery
from edge.daemon.door import Door
from edge.daemon.journal import Journal
from edge.daemon.pair_keeper import Granted, PairKeeper
from edge.daemon.roster import Roster
from edge.daemon.worker import describe
from edge.errors import ModelError
from edge.operations.arming import note_camera
from edge.pipeline import Pipeline
from edge.store.events import Event, EventType
from edge.store.lock import sole_terminal
from edge.values import Band, Mode, Observation, Pair, Person, Reason
from edge.vision.sighting import mode_of
from edge.vision.stillness import Stillness
from edge.vision.track import Tracker

log = logging.getLogger(__name__)

# By then the person in the frame may no longer be the person at the door.
DEADLINE_S = 2.0
JOURNAL_FINISH_S = 15.0
LENS_FAULT_EVERY_S = 600.0

_LENS_COVERED = (
    "The visible camera is dark while the NIR camera sees daylight, so nobody is let in. "
    "Uncover its lens."
)


class Terminal:
    def __init__(
        self, config: Config, pipeline: Pipeline, on_event: Callable[[Event], None], replayed: bool
    ) -> None:
        self._config, self._pipeline, self._replayed = config, pipeline, replayed
        self._journal = Journal(config, on_event)
        self._roster = Roster(config, pipeline, self.report_fault)
        self._tracker, self._stillness = Tracker(), Stillness()
        self._doorkeeper = Doorkeeper(config.access.frames, pipeline.same_face)
        self._pairs = PairKeeper(config.terminal.state) if config.calibration.keep_pairs else None
        self._door: Door | None = None
        self._now_s = self._next_lens_fault_s = 0.0
        self._last_error: str | None = None

    @contextmanager
    def running(self) -> Iterator[Terminal]:
        """On the way out, in this order: the door locks, events are saved, then delivered."""
        config = self._config
        with ExitStack() as stack:
            stack.enter_context(
                sole_terminal(config.terminal.state, self._pipeline.bundle.embedding_version)
            )
            door = self._door = Door(config.door, self.report_fault) if config.door else None
            if config.mqtt:
                delivery = Delivery(config.mqtt, config.terminal.id, config.terminal.state)
                delivery.start()
                stack.callback(delivery.close)
            self._journal.start()
            stack.callback(self._journal.stop, JOURNAL_FINISH_S)
            self._roster.start()
            stack.callback(self._roster.stop, 1.0)
            if self._pairs:
                self._pairs.start()
                stack.callback(self._pairs.stop, 1.0)
            if door:
                door.start()
                stack.callback(door.close)
            stack.callback(self.end_visit)
            self._report_old_models()
            yield self

    @property
    def armed(self) -> dict[Mode, str]:
        return self._roster.latest.armed

    def handle(self, pair: Pair) -> Observation:
        revision, seen = self._roster.latest.revision, self._observe(pair)
        self._now_s = pair.time_s
        if seen.reason is Reason.LENS_COVERED and pair.time_s >= self._next_lens_fault_s:
            self._next_lens_fault_s = pair.time_s + LENS_FAULT_EVERY_S
            self.report_fault(seen.reason.value, _LENS_COVERED)
        track = self._tracker.follow(seen.place, pair.time_s)
        verdicts = self._doorkeeper.see(track, seen, pair.time_s)
        self._act(verdicts)
        if any(isinstance(verdict, Outcome) and verdict.granted for verdict in verdicts):
            self._keep_pair(seen, revision)
        return seen

    def pass_time(self, now_s: float) -> None:
        """With no frames coming, a visit must still come to an end."""
        self._act(self._doorkeeper.follow(self._tracker.follow(None, now_s), now_s))

    def end_visit(self) -> None:
        self._act(self._doorkeeper.follow(None, self._now_s))

    def finish_pulse(self) -> None:
        if self._door:
            self._door.finish_pulse()

    def report_fault(self, reason: str, message: str) -> None:
        log.error("%s", message)
        self._journal.record(self._event("fault", reason=reason, message=message))

    def camera_opened(self, band: Band, identity: str) -> None:
        """Returns only once any mode that this camera disarms is seen to be so."""
        if disarmed := note_camera(self._config, band, identity):
            self.report_fault(
                "camera_changed",
                f"The {band} camera is now {identity}, so these modes are disarmed: "
                f"{', '.join(disarmed)}. Run `nightgate commission` again.",
            )
            self._roster.wait_for_next_read()

    def _keep_pair(self, granted: Observation, revision: int) -> None:
        is_tested = granted.mode == "both" and self.armed.get("both") == "commissioned"
        if self._pairs and is_tested and granted.person:
            self._pairs.offer(Granted(granted.person, granted.crops, revision), granted.margin)

    def _report_old_models(self) -> None:
        if self._roster.latest.site.calibration_is_outdated:
            self.report_fault(
                "calibration_outdated",
                "The models changed, or one of the calibration's people was erased, so only its "
                "stricter thresholds are in force. Run `nightgate calibrate` again.",
            )
        for mode, judge in self._roster.latest.site.judges.items():
            if judge.version != self._pipeline.judge.version:
                self.report_fault(
                    "liveness_model_refused",
                    f"The new liveness model failed on the stored samples of mode {mode}, so the "
                    "old one still runs. Run `nightgate commission` again.",
                )

    def _observe(self, pair: Pair) -> Observation:
        """Safety rule 1: whatever goes wrong in any stage becomes a denial."""
        started_s = time.monotonic()
        try:
            if self._stillness.is_still(pair):
                return Observation(Reason.NO_FACE, mode_of(pair))
            seen = self._pipeline.observe(pair, self._roster.current().site)
            # One missed detection must not end a track, and with it any evidence of an attack.
            is_empty = seen.reason is Reason.NO_FACE and not self._tracker.follow(None, pair.time_s)
            self._stillness.note(pair, is_empty)
            if time.monotonic() - started_s > DEADLINE_S:
                raise ModelError(f"A frame took over {DEADLINE_S:g} s. Check the board's load.")
        except Exception as error:
            if (message := describe(error)) != self._last_error:
                self._last_error = message
                log.error("%s Nobody is let in meanwhile.", message)
            return Observation(Reason.ERROR, mode_of(pair))
        return seen

    def _act(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            if isinstance(verdict, RepeatedAttempts):
                message = f"Several pictures were shown. Grants take longer for {WARY_S:g} s."
                self._journal.record(
                    self._event("alert", reason="repeated_attempts", message=message)
                )
            else:
                self._answer(verdict)

    def _answer(self, outcome: Outcome) -> None:
        armed = outcome.mode in self.armed
        unlocked = self._door.unlock() if self._door and outcome.granted and armed else None
        event = self._event(
            "access",
            outcome.person,
            decision="granted" if outcome.granted else "denied",
            reason=outcome.reason.value,
            hint=outcome.reason.hint,
            mode=outcome.mode,
            armed=armed,
            unlocked=False,
        )
        self._journal.record(event, unlocked)

    def _event(self, kind: EventType, person: Person | None = None, **details: object) -> Event:
        source = {"terminal": self._config.terminal.id, "replayed": self._replayed}
        return Event(kind, {**details, **source}, person)
