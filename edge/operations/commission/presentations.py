"""A presentation: one showing of a person or a picture. However many frames, it counts once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeVar

import numpy as np

from edge.access.evidence import Visit, weigh
from edge.capture.recording import REPLAY_FPS
from edge.liveness.cues import ABSTAIN, Cue, fuse
from edge.liveness.judge import Judge
from edge.pipeline import Pipeline, digest, learned_cues, light_cues
from edge.values import Mode, Observation, Pair, Person, Reason
from edge.vision.sighting import View, sight

T = TypeVar("T")

LIVE = "live"
MAX_SHOTS = 6
KEPT_EYE_DISTANCE = 36

Use = Literal["adapt", "test", "newcomer"]
"""A newcomer's presentations are tested too; that person is never adapted on."""


@dataclass(frozen=True)
class Shot:
    views: tuple[View, ...]
    bands: Cue
    """What the checks that a site cannot tune made of it."""

    def verdict(self, judge: Judge) -> Cue:
        return fuse(chain([self.bands], learned_cues(self.views, judge)))


@dataclass(frozen=True)
class Presentation:
    kind: str
    """`live`, or the kind of attack."""
    shots: tuple[Shot, ...]
    use: Use = "test"

    @property
    def live(self) -> bool:
        return self.kind == LIVE

    @property
    def face(self) -> View:
        """One view to recognise it by."""
        return self.shots[len(self.shots) // 2].views[0]


def take_shot(pipeline: Pipeline, pair: Pair, mode: Mode) -> Shot | Reason:
    """The frame as it is kept, or why the terminal would not have judged it."""
    sighting = sight(pair, pipeline.detector)
    if sighting.mode != mode:
        return Reason.TOO_DARK
    if sighting.flaw:
        return sighting.flaw
    same_face = pipeline.identity_cues(pipeline.probe(sighting.views))
    cues = [cue for cue in chain(light_cues(pair, sighting), same_face) if cue.required]
    attack = next((cue for cue in cues if cue.live is False), None)
    if not attack and (doubt := next((cue for cue in cues if cue.live is None), None)):
        return doubt.reason
    return Shot(
        tuple(view.cut_out(KEPT_EYE_DISTANCE) for view in sighting.views), attack or ABSTAIN
    )


def present(pipeline: Pipeline, kind: str, shots: Sequence[Shot]) -> Presentation:
    distinct = list({digest(shot.views[0]): shot for shot in shots}.values())
    kept = evenly(distinct, MAX_SHOTS) if kind == LIVE else _most_lifelike(distinct, pipeline.judge)
    return Presentation(kind, tuple(kept))


def _most_lifelike(shots: list[Shot], judge: Judge) -> list[Shot]:
    """An attack is as good as its best moments, so those are kept, best first."""
    if len(shots) == 1:
        return shots
    return sorted(shots, key=lambda shot: -(shot.verdict(judge).score or 0))[:MAX_SHOTS]


def is_accepted(verdicts: Iterable[Cue], frames: int) -> bool:
    """Whether these frames would open the door, if their face were enrolled."""
    cues, visit, anyone = list(verdicts), Visit(0), Person("", "")
    for number, cue in enumerate(cues):
        seen = Observation(cue.reason, "both", person=anyone, digests=frozenset([number]))
        visit, _ = weigh(visit, seen, number / REPLAY_FPS, min(frames, len(cues)))
    return visit.granted


def evenly(items: Sequence[T], most: int) -> list[T]:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]
