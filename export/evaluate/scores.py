"""What the terminal's liveness checks make of labelled recordings, by frame and by visit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.liveness.cues import Cue, fuse
from edge.liveness.judge import Judge
from edge.liveness.rates import Rate, auc
from edge.operations.commission.presentations import is_accepted
from edge.operations.commission.trial import FRAMES
from edge.pipeline import learned_cues
from edge.values import Band, Floats, Image, Pair, Reason
from edge.vision.detect import Detector
from edge.vision.light import as_grey
from edge.vision.sighting import sight
from export.datasets.folders import LIVE
from export.datasets.showings import Showing
from export.progress import progress

Unit = Literal["frame", "visit"]


@dataclass(frozen=True)
class Trial:
    camera: str
    kind: str
    unit: Unit
    score: float
    accepted: bool
    gated: bool = False
    hinted: bool = False
    """The terminal would have asked for a better view, and not judged this frame."""


@dataclass(frozen=True)
class Errors:
    live_refused: Rate
    attacks_accepted: Rate
    auc: float

    @property
    def hter(self) -> float:
        return (self.live_refused.value + self.attacks_accepted.value) / 2


def judge_showings(
    showings: Sequence[Showing], detector: Detector, judge: Judge, band: Band, grey: bool = False
) -> list[Trial]:
    trials = []
    for showing in progress(showings, "Judging"):
        frames = map(as_grey, showing.frames()) if grey else showing.frames()
        trials += judge_frames(showing.camera, showing.kind, frames, detector, judge, band)
    return trials


def judge_frames(
    camera: str, kind: str, frames: Iterable[Image], detector: Detector, judge: Judge, band: Band
) -> list[Trial]:
    """One trial for each frame, and one for them all as a visit.

    A frame is judged whatever its quality, so that no attack counts as stopped by a hint. A visit
    goes by the terminal's own rules. A frame with no face is refused, in both.
    """
    trials, cues = [], []
    for image in frames:
        seen = sight(Pair({band: image}, 0.0), detector)
        cue = fuse(learned_cues(seen.views, judge))
        cues.append(Cue(None, seen.flaw) if seen.flaw else cue)
        gated, hinted = cue.reason is Reason.GATE, seen.flaw is not None
        trials.append(Trial(camera, kind, "frame", cue.score or 0.0, bool(cue.live), gated, hinted))
    if not trials:
        return []
    scores = [trial.score for trial in trials]
    runs = np.lib.stride_tricks.sliding_window_view(scores, min(FRAMES, len(scores)))
    visit = Trial(camera, kind, "visit", float(runs.min(axis=1).max()), is_accepted(cues, FRAMES))
    return [*trials, visit]


def errors(trials: Iterable[Trial], unit: Unit = "frame") -> Errors:
    chosen = [trial for trial in trials if trial.unit == unit]
    live, attacks = split_scores(chosen)
    return Errors(
        Rate.of([not trial.accepted for trial in chosen if trial.kind == LIVE]),
        Rate.of([trial.accepted for trial in chosen if trial.kind != LIVE]),
        auc(live, attacks) if len(live) and len(attacks) else float("nan"),
    )


def split_scores(trials: Sequence[Trial]) -> tuple[Floats, Floats]:
    """Those of live faces, then those of attacks."""
    scores, live = np.array([t.score for t in trials]), np.array([t.kind == LIVE for t in trials])
    return scores[live.astype(bool)], scores[~live.astype(bool)]
