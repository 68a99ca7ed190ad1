"""Training the light gate, and setting it so that it almost never turns a live face away."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from edge.bundle.manifest import GateRole, ReflectanceFeatures
from edge.liveness.gate import applies, gate_input
from edge.values import Floats, Image
from edge.vision.align import tight_crop
from edge.vision.light import as_grey
from export.datasets.folders import LIVE, PORTRAITS
from export.datasets.samples import Sampler
from export.datasets.scenes import Scene
from export.datasets.split import SPLIT
from export.progress import progress
from export.train.classifiers import FITS, Scorer
from export.train.recipe import Classifier, GateRecipe

# Of the live faces from any one camera that the model was not fitted on.
LIVE_LOSS = 0.01
FREEDOM = 0.01


@dataclass(frozen=True)
class GatePart:
    role: GateRole
    features: ReflectanceFeatures | None
    shape: tuple[int, ...]
    scorer: Scorer
    reject_below: float


@dataclass(frozen=True)
class _Face:
    tight: Image
    colour: bool
    live: bool
    domain: str
    filmed: bool
    """A camera's own frame. Press portraits and simulated faces vary far more than any of those."""


def train_gate(scenes: list[Scene], recipe: GateRecipe) -> list[GatePart]:
    plans: list[tuple[GateRole, ReflectanceFeatures | None, Classifier]] = []
    if recipe.reflectance != "none":
        plans.append(("reflectance", recipe.reflectance, recipe.classifier))
    if recipe.texture != "none":
        plans.append(("colour_texture", None, "logistic"))
    if recipe.texture == "both":
        plans.append(("grey_texture", None, "logistic"))
    faces = [*_real(scenes), *itertools.islice(_simulated(scenes), recipe.samples)]
    return [_train(*plan, faces) for plan in progress(plans, "Training the gate")]


def _train(
    role: GateRole, kind: ReflectanceFeatures | None, classifier: Classifier, faces: list[_Face]
) -> GatePart:
    faces = [face for face in faces if applies(role, face.colour)]
    features = np.array([gate_input(role, kind, face.tight) for face in faces])
    live, domains = np.array([f.live for f in faces]), np.array([f.domain for f in faces])

    def fit(chosen: Floats) -> Scorer:
        return FITS[classifier](features[chosen], live[chosen], FREEDOM)

    filmed_live = live & np.array([face.filmed for face in faces])
    lowest = _lowest_live_score(fit, features, filmed_live, domains)
    return GatePart(role, kind, features.shape[1:], fit(np.ones_like(live)), lowest)


def _lowest_live_score(
    fit: Callable[[Floats], Scorer], features: Floats, live: Floats, domains: Floats
) -> float:
    """Each camera is left out in turn, and the one whose live faces score lowest decides."""
    scores = (
        fit(domains != domain).score(features[live & (domains == domain)])
        for domain in np.unique(domains[live])
    )
    return min(float(np.quantile(each, LIVE_LOSS)) for each in scores)


def _real(scenes: list[Scene]) -> Iterator[_Face]:
    """Each face as it is, and in grey."""
    for scene in scenes:
        live, domain = scene.item.kind == LIVE, scene.item.domain
        yield _Face(as_grey(scene.view.tight), False, live, domain, domain != PORTRAITS)
        if scene.item.band == "vis":
            yield _Face(scene.view.tight, True, live, domain, domain != PORTRAITS)


def _simulated(scenes: list[Scene]) -> Iterator[_Face]:
    sampler, rng = Sampler(scenes), np.random.default_rng(SPLIT.seed)
    while True:
        for sample in sampler.batch(rng):
            tight = tight_crop(sample.image, sample.landmarks)
            yield _Face(tight, sample.colour, sample.live, sample.domain, filmed=False)
