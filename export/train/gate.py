"""Training the light gate, and setting it so that it almost never turns a live face away."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge.liveness.gate import GateRole, gate_features
from edge.values import Floats, Image
from edge.vision.align import tight_crop
from edge.vision.light import as_grey
from export.datasets.folders import LIVE
from export.datasets.samples import Sampler
from export.datasets.scenes import Scene
from export.datasets.split import SPLIT
from export.progress import progress

# Of the live faces from any one source that the model was not fitted on.
LIVE_LOSS = 0.005
ALTERNATIONS = 4


@dataclass(frozen=True)
class Linear:
    """score = sum(weights * features) + bias. The bilinear model's weights are u times v."""

    weights: Floats
    bias: float

    def score(self, features: Floats) -> Floats:
        return np.asarray(features.reshape(len(features), -1) @ self.weights.ravel() + self.bias)


def train_gate(scenes: list[Scene], simulated: int) -> dict[GateRole, tuple[Linear, float]]:
    """Each model, and the score under which it rejects."""
    rows: dict[GateRole, list[tuple[Floats, bool, str]]] = defaultdict(list)
    for tight, colour, live, domain in _faces(scenes, simulated):
        for role, features in gate_features(tight, colour).items():
            rows[role].append((features, live, domain))
    trained = {}
    for role in progress(list(rows), "Training the gate"):
        features, labels, domains = (np.array(column) for column in zip(*rows[role], strict=True))
        fit = fit_bilinear if role == "reflectance" else fit_logistic
        trained[role] = fit(features, labels), _threshold(fit, features, labels, domains)
    return trained


def fit_logistic(features: Floats, live: Floats, strength: float = 0.01) -> Linear:
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-4
    solver = LogisticRegression(C=strength, class_weight="balanced", max_iter=500)
    solver.fit((features - mean) / spread, live)
    weights = solver.coef_[0] / spread
    return Linear(weights, float(solver.intercept_[0] - weights @ mean))


def fit_bilinear(matrices: Floats, live: Floats) -> Linear:
    """u' X v + b with rank 1. With one of u and v fixed, the other is a logistic regression."""
    v = np.ones(matrices.shape[2], np.float32)
    for _ in range(ALTERNATIONS):
        u = fit_logistic(matrices @ v, live).weights.astype(np.float32)
        columns = fit_logistic(u @ matrices, live)
        v = columns.weights.astype(np.float32)
    return Linear(np.outer(u, v), columns.bias)


def _threshold(
    fit: Callable[[Floats, Floats], Linear], features: Floats, live: Floats, domains: Floats
) -> float:
    """Each source is left out in turn, and the one whose live faces score lowest decides."""
    lows = []
    for domain in np.unique(domains[live.astype(bool)]):
        out = domains == domain
        scores = fit(features[~out], live[~out]).score(features[out & live.astype(bool)])
        lows.append(float(np.quantile(scores, LIVE_LOSS)))
    return min(lows)


def _faces(scenes: list[Scene], simulated: int) -> list[tuple[Image, bool, bool, str]]:
    """Each real face as it is and in grey, then simulated ones: crop, colour, live, source."""
    faces = []
    for scene in scenes:
        live, domain = scene.item.kind == LIVE, scene.item.domain
        faces.append((as_grey(scene.tight), False, live, domain))
        if scene.item.band == "vis":
            faces.append((scene.tight, True, live, domain))
    sampler, rng = Sampler(scenes), np.random.default_rng(SPLIT.seed)
    endless = itertools.chain.from_iterable(map(sampler.batch, itertools.repeat(rng)))
    for sample in itertools.islice(endless, simulated):
        tight = tight_crop(sample.image, sample.landmarks)
        faces.append((tight, sample.colour, sample.live, sample.domain))
    return faces
