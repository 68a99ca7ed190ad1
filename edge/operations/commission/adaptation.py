"""Teaching the ViT's head this site's cameras, without teaching it this site's faces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.capture.photos import read_photo
from edge.liveness.adapt import fit_head
from edge.liveness.cues import fuse
from edge.liveness.judge import Judge
from edge.liveness.rates import Rate
from edge.pipeline import vit_cues
from edge.simulate.attack import hold_up_at_random
from edge.simulate.camera import photograph
from edge.simulate.nir import to_nir
from edge.simulate.people import COLLINS, HOPPER
from edge.simulate.reframe import backdrop_from, reframe
from edge.values import BANDS, Band, Floats, Pair
from edge.vision.detect import Detector
from edge.vision.light import as_grey
from edge.vision.sighting import View, sight

VARIANTS = 240
# The installer's own face appears as an attack too, so that it cannot stand for "live".
SIMULATED_ATTACK_SHARE = 0.3
FAR_SHARE = 0.3
# Tried in turn, until one leaves the held-out portraits alone.
STIFFNESSES = (1.0, 3.0, 10.0)
PORTRAIT_VARIANTS = 60
# How far the shares of live views refused, and of attacks accepted, may rise on them.
MAX_HARM = (0.1, 0.05)


@dataclass(frozen=True)
class Adaptation:
    judge: Judge
    before: Rate
    after: Rate
    """Errors on simulated live views and attacks of two portraits that it never learned from."""


def adapt(
    judge: Judge, detector: Detector, live: Sequence[View], attacks: Sequence[View]
) -> Adaptation:
    """If every correction harms the portraits, the model is left as it was."""
    rng = np.random.default_rng(0)
    bands = [band for band in BANDS if any(view.band == band for view in live)]
    lessons = {band: _lesson(judge, _of(live, band), _of(attacks, band), rng) for band in bands}
    portraits = [case for band in bands for case in _portraits(judge, detector, band, rng)]
    before = _errors(judge, portraits)
    for stiffness in STIFFNESSES:
        adapted = judge.adapted({band: fit_head(*lessons[band], stiffness) for band in bands})
        after = _errors(adapted, portraits)
        rises = (new.value - old.value for new, old in zip(after, before, strict=True))
        if all(rise <= most + 1e-9 for rise, most in zip(rises, MAX_HARM, strict=True)):
            return Adaptation(adapted, Rate.pooled(before), Rate.pooled(after))
    return Adaptation(judge, Rate.pooled(before), Rate.pooled(before))


def _of(views: Sequence[View], band: Band) -> list[View]:
    return [view for view in views if view.band == band]


def _lesson(
    judge: Judge, live: list[View], attacks: list[View], rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    readings = []
    for number in range(VARIANTS):
        person, far = live[number % len(live)], rng.random() < FAR_SHARE
        real = attacks and rng.random() >= SIMULATED_ATTACK_SHARE
        attack = attacks[number % len(attacks)] if real else _held_up(person, rng)
        readings.append(_read(judge, _varied(person, rng), far))
        # The far crop need not catch what the wide one does.
        readings.append(_read(judge, _varied(attack, rng), far=False))
    odds, features = zip(*readings, strict=True)
    # The classes are parted half-way between even odds and the limit, which leaves a safe margin.
    shifted = np.array(odds) - judge.least_live_odds / 2
    return np.array(features), shifted, np.arange(len(readings)) % 2 == 0


def _read(judge: Judge, view: View, far: bool) -> tuple[float, Floats]:
    return judge.read((view.far if far else view.wide)(judge.crop_size), far)


def _portraits(
    judge: Judge, detector: Detector, band: Band, rng: np.random.Generator
) -> list[tuple[View, bool]]:
    cases = []
    for path in (COLLINS, HOPPER):
        portrait = sight(Pair({"vis": read_photo(path)}, 0.0), detector).views[0].cut_out(36)
        for number in range(PORTRAIT_VARIANTS):
            view, live = replace(portrait, band=band), number % 2 == 0
            if band == "nir":
                view = replace(view, image=to_nir(view.image, view.landmarks[:2], rng))
            view = view if live else _held_up(view, rng)
            cases.append((_varied(view, rng), live))
    return cases


def _held_up(view: View, rng: np.random.Generator) -> View:
    backdrop = backdrop_from(view.image, rng)
    return replace(view, image=hold_up_at_random(view.image, view.landmarks[:2], backdrop, rng)[0])


def _varied(view: View, rng: np.random.Generator) -> View:
    """Half at another exposure and colour, or brightness alone would be learned as the label."""
    image = photograph(view.image, rng) if rng.random() < 0.5 else view.image
    image, landmarks = reframe(as_grey(image) if view.band == "nir" else image, view.landmarks, rng)
    return replace(view, image=image, landmarks=landmarks)


def _errors(judge: Judge, cases: list[tuple[View, bool]]) -> list[Rate]:
    """Live views refused, then attacks accepted."""
    passed = [(fuse(vit_cues([view], judge)).live is True, live) for view, live in cases]
    return [Rate.of([ok != live for ok, live in passed if live == x]) for x in (True, False)]
