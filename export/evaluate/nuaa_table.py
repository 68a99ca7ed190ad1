"""Every gate on NUAA's official split, as in Tan, Li, Liu and Jiang's table.

Each penalty, and the best gate, is chosen on the training list alone, by fitting on half of its
people in one recording session, and scoring the other half in the other session.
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
Fold = tuple[Floats, Floats]
"""Masks of the pictures to fit on, and of those to score."""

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
    ("slr", "dog-both"): "",
    ("slrblr", "dog-both"): "",
    ("slrblr-1", "dog-both"): "",
    ("snlr", "ltv-illumination"): "0.92",
    ("snlr", "ltv-both"): "0.94",
    ("snlr", "dog"): "",
    ("snlr", "dog-spectrum"): "",
    ("logistic", "texture"): "",
}


@dataclass(frozen=True)
class _Scores:
    held_out: Floats
    test: Floats


def report(root: Path) -> str:
    train, test = (nuaa.read_list(root, "normalized", part) for part in ("train", "test"))
    faces = [read_photo(picture.path) for picture in progress(train + test, "Reading NUAA")]
    live, test_live = (np.array([picture.live for picture in part]) for part in (train, test))
    folds = _folds(train)

    @cache
    def features(kind: Features) -> Floats:
        if kind == "texture":
            return np.array([gate_input("grey_texture", None, face) for face in faces])
        return np.array([gate_input("reflectance", kind, face) for face in faces])

    scores = {
        f"{model} on {kind}": (_fit(model, features(kind), live, folds), paper)
        for (model, kind), paper in progress(list(ROWS.items()), "Fitting")
    }
    chosen = max(scores, key=lambda name: _auc(scores[name][0].held_out, live))
    rows = [
        [name, paper, f"{_auc(s.held_out, live):.4f}", f"{_auc(s.test, test_live):.3f}"]
        for name, (s, paper) in scores.items()
    ]
    return (
        table(["Gate", "Paper's AUC", "AUC within the training list", "Test AUC"], rows)
        + f"\nChosen on the training list: {chosen}. "
        + f"Test list: {test_live.sum()} live, {(~test_live).sum()} prints.\n"
    )


def _folds(train: list[nuaa.Picture]) -> list[Fold]:
    sessions = np.array([picture.session for picture in train])
    halves = np.unique([picture.person for picture in train], return_inverse=True)[1] % 2
    return [
        ((sessions != session) & (halves != half), (sessions == session) & (halves == half))
        for session in np.unique(sessions)
        for half in (0, 1)
    ]


def _fit(model: Classifier, features: Floats, live: Floats, folds: list[Fold]) -> _Scores:
    train, test = features[: len(live)], features[len(live) :]

    def held_out(freedom: float) -> Floats:
        scores = np.zeros(len(live))
        for fitted, scored in folds:
            score = FITS[model](train[fitted], live[fitted], freedom).score
            # In units of its own spread, so that the folds' scores can be ranked together.
            scores[scored] = score(train[scored]) / (score(train[fitted]).std() + 1e-9)
        return scores

    tried = {freedom: held_out(freedom) for freedom in FREEDOMS}
    best = max(tried, key=lambda freedom: _auc(tried[freedom], live))
    scorer = FITS[model](train, live, best)
    return _Scores(tried[best], scorer.score(test))


def _auc(scores: Floats, live: Floats) -> float:
    return auc(scores[live], scores[~live])
