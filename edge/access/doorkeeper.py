"""From a stream of observations to outcomes, remembering attempts across visits."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from edge.access.evidence import ATTACK_FRAMES, Outcome, Visit, leave, next_in_line, weigh
from edge.values import Floats, Mode, Observation, Reason

ATTEMPTS = 3
ATTEMPTS_WITHIN_S = 60.0
# A picture, or a face in doubt, that stays in view is a new attempt after each so many frames.
FRAMES_PER_ATTEMPT = 75
WARY_S = 30.0
WARY_FACTOR = 3
ERROR_REPORT_EVERY_S = 10.0


@dataclass(frozen=True)
class RepeatedAttempts:
    """Raised as the terminal turns wary."""


Verdict = Outcome | RepeatedAttempts


class Doorkeeper:
    def __init__(self, frames: int, same_face: Mapping[Mode, float]) -> None:
        self.frames, self._same_face = frames, same_face
        self._visit: Visit | None = None
        self._last_face: dict[Mode, Floats] = {}
        self._attempts_s: deque[float] = deque(maxlen=ATTEMPTS)
        self._wary_until_s = -math.inf
        self._error_reported_s = -math.inf

    def see(self, track: int | None, seen: Observation, now_s: float) -> list[Verdict]:
        verdicts = self.follow(track, now_s)
        if seen.reason is Reason.ERROR and now_s - self._error_reported_s >= ERROR_REPORT_EVERY_S:
            self._error_reported_s = now_s
            verdicts.append(Outcome(Reason.ERROR, seen.mode))
        if self._visit is None:
            return verdicts
        if self._is_another_face(seen):
            verdicts += filter(None, [leave(self._visit)])
            self._visit = next_in_line(self._visit)
        frames = self.frames * (WARY_FACTOR if now_s < self._wary_until_s else 1)
        before = self._visit
        self._visit, outcome = weigh(self._visit, seen, now_s, frames)
        if outcome:
            verdicts.append(outcome)
        if _attempts(self._visit) > _attempts(before):
            verdicts += self._attempt(now_s)
        return verdicts

    def follow(self, track: int | None, now_s: float) -> list[Verdict]:
        """Ends the visit in progress, unless `track` is still its track."""
        visit = self._visit
        if visit and visit.track == track:
            return []
        self._visit, self._last_face = None if track is None else Visit(track), {}
        if visit is None:
            return []
        verdicts: list[Verdict] = [outcome] if (outcome := leave(visit)) else []
        # Whisking a photo away before the denial is an attempt too.
        if 0 < visit.attacks < ATTACK_FRAMES and not visit.granted:
            verdicts += self._attempt(now_s)
        return verdicts

    def forget_match(self) -> None:
        """The visit in progress may earn its grant again, with fresh frames."""
        if visit := self._visit:
            denials = tuple(outcome for outcome in visit.reported if not outcome.granted)
            self._visit = replace(visit, run=None, reported=denials)

    def _is_another_face(self, seen: Observation) -> bool:
        """In a close queue, the next person takes over the track of the one before."""
        if seen.embedding is None:
            return False
        last, self._last_face = self._last_face.get(seen.mode), {seen.mode: seen.embedding}
        return last is not None and float(seen.embedding @ last) < self._same_face[seen.mode]

    def _attempt(self, now_s: float) -> list[Verdict]:
        self._attempts_s.append(now_s)
        if len(self._attempts_s) < ATTEMPTS or now_s - self._attempts_s[0] > ATTEMPTS_WITHIN_S:
            return []
        was_wary = now_s < self._wary_until_s
        self._wary_until_s = now_s + WARY_S
        return [] if was_wary else [RepeatedAttempts()]


def _attempts(visit: Visit) -> int:
    """How many a visit has come to, from its denial on."""
    in_doubt = 0 if visit.granted else visit.unsure // FRAMES_PER_ATTEMPT
    return in_doubt + (visit.attacks + FRAMES_PER_ATTEMPT - ATTACK_FRAMES) // FRAMES_PER_ATTEMPT
