"""Every gate on NUAA's official split, as in Tan, Li, Liu and Jiang's table.

Each penalty, and the best gate, is chosen on the training list alone, by fitting on one of its two
recording sessions and scoring the other.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from edge.bundle.manifest import ReflectanceFeatures
from edge.capture.photos import read_photo
from edge.liveness.gate import gate_input
from edge.liveness.rates import auc
from edge.values import Floats
from export.datasets import nuaa
from export.evaluate.table import table
from export.progress import progress
from export.train.classifiers import FITS
from export.train.recipe import Classifier

Features = ReflectanceFeatures | Literal["texture"]

FREEDOMS = (0.003, 0.03, 0.3)
# Each with the paper's AUC, where it gives one.
ROWS: dict[tuple[Classifier, Features], str] = {
    ("slr", "ltv-albedo"): "0.78",
    ("slr", "dog"): "0.75",
    ("slr", "high-frequencies"): "0.69",
    ("slr", "dog-spectrum"): "",
    ("slrblr", "dog"): "0.92",
    ("slrblr-1", "dog"): "0.95",
    ("slrblr", "dog-spectrum"): "",
    ("slrblr-1", "dog-spectrum"): "",
    ("snlr", "ltv-illumination"): "0.92",
    ("snlr", "ltv-both"): "0.94",
    ("snlr", "dog"): "",
    ("snlr", "dog-spectrum"): "",
    ("logistic", "texture"): "",
}


@dataclass(frozen=True)
class _Scores:
    """In units of their spread on the training list, so that two gates' scores can be added."""

    other_session: Floats
    test: Floats


def report(root: Path) -> str:
    train, test = (nuaa.read_list(root, "normalized", part) for part in ("train", "test"))
    faces = [read_photo(picture.path) for picture in progress(train + test, "Reading NUAA")]
    live, test_live = (np.array([picture.live for picture in part]) for part in (train, test))
    sessions = np.array([picture.session for picture in train])

    @cache
    def features(kind: Features) -> Floats:
        if kind == "texture":
            return np.array([gate_input("grey_texture", None, face) for face in faces])
        return np.array([gate_input("reflectance", kind, face) for face in faces])

    scores = {
        f"{model} on {kind}": (_fit(model, features(kind), live, sessions), paper)
        for (model, kind), paper in progress(list(ROWS.items()), "Fitting")
    }
    texture = scores["logistic on texture"][0]
    for name in [name for name in scores if name.endswith("dog-spectrum")]:
        alone = scores[name][0]
        added = _Scores(alone.other_session + texture.other_session, alone.test + texture.test)
        scores[f"{name}, plus texture"] = added, ""
    chosen = max(scores, key=lambda name: _auc(scores[name][0].other_session, live))
    rows = [
        [name, paper, f"{_auc(s.other_session, live):.4f}", f"{_auc(s.test, test_live):.3f}"]
        for name, (s, paper) in scores.items()
    ]
    return (
        table(["Gate", "Paper's AUC", "AUC across training sessions", "Test AUC"], rows)
        + f"\nChosen on the training list: {chosen}. "
        + f"Test list: {test_live.sum()} live, {(~test_live).sum()} prints.\n"
    )


def _fit(model: Classifier, features: Floats, live: Floats, sessions: Floats) -> _Scores:
    train, test = features[: len(live)], features[len(live) :]

    def across_sessions(freedom: float) -> Floats:
        scores = np.zeros(len(live))
        for out in (sessions == session for session in np.unique(sessions)):
            scorer = FITS[model](train[~out], live[~out], freedom)
            scores[out] = scorer.score(train[out]) / (scorer.score(train[~out]).std() + 1e-9)
        return scores

    tried = {freedom: across_sessions(freedom) for freedom in FREEDOMS}
    best = max(tried, key=lambda freedom: _auc(tried[freedom], live))
    scorer = FITS[model](train, live, best)
    return _Scores(tried[best], scorer.score(test) / (scorer.score(train).std() + 1e-9))


def _auc(scores: Floats, live: Floats) -> float:
    return auc(scores[live], scores[~live])
