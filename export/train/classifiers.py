"""The gate's classifiers (Tan, Li, Liu and Jiang, ECCV 2010). Each scores a matrix of features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances

from edge.values import Floats
from export.train.recipe import Classifier

LOW_RANK = 4
ALTERNATIONS = 4
MAX_CANDIDATES = 1000


@dataclass(frozen=True)
class Scorer:
    """sum(weights * x) + bias, where x is the features or, for SNLR, their likeness to `support`.

    `support` holds training faces, so a scorer that has it must not be passed on.
    """

    weights: Floats
    bias: float
    support: Floats | None = None
    gamma: float = 0.0

    def score(self, features: Floats) -> Floats:
        x = _flat(features)
        if self.support is not None:
            x = _likeness(x, self.support, self.gamma)
        return np.asarray(x @ self.weights.ravel() + self.bias)


def fit_logistic(features: Floats, live: Floats, freedom: float, sparse: bool = False) -> Scorer:
    """`freedom` is one over the penalty: L1 if `sparse`, else L2."""
    flat = _flat(features)
    mean, spread = flat.mean(axis=0), flat.std(axis=0) + 1e-4
    weights, bias = _solve((flat - mean) / spread, live, freedom, sparse)
    weights = weights / spread
    return Scorer(weights.reshape(features.shape[1:]), float(bias - weights @ mean))


def fit_bilinear(matrices: Floats, live: Floats, freedom: float, rank: int) -> Scorer:
    """SLRBLR: trace(U' X V) + b. With one of U and V fixed, the other is a logistic regression."""
    mean = matrices.mean(axis=0)
    spread = float((matrices - mean).std()) + 1e-6
    x = (matrices - mean) / spread
    left, _, right = np.linalg.svd(x[live].mean(axis=0) - x[~live].mean(axis=0))
    u, v = left[:, :rank], right[:rank].T
    for _ in range(ALTERNATIONS):
        u, _ = _fit_factor(x @ v, live, freedom, u)
        u /= np.linalg.norm(u) + 1e-9
        v, bias = _fit_factor(x.transpose(0, 2, 1) @ u, live, freedom, v)
        weights = u @ v.T / spread
        v /= np.linalg.norm(v) + 1e-9
    return Scorer(weights, float(bias - (weights * mean).sum()))


def fit_kernel(features: Floats, live: Floats, freedom: float) -> Scorer:
    """SNLR: sparse logistic regression on each face's likeness to some of the training faces."""
    flat = _flat(features)
    candidates = flat[:: -(-len(flat) // MAX_CANDIDATES)]
    gamma = 1 / float(np.median(euclidean_distances(candidates, squared=True)) + 1e-9)
    linear = fit_logistic(_likeness(flat, candidates, gamma), live, freedom, sparse=True)
    kept = linear.weights != 0
    kept[0] |= not kept.any()
    return Scorer(linear.weights[kept], linear.bias, candidates[kept], gamma)


FITS: dict[Classifier, Callable[[Floats, Floats, float], Scorer]] = {
    "logistic": fit_logistic,
    "slr": partial(fit_logistic, sparse=True),
    "slrblr": partial(fit_bilinear, rank=LOW_RANK),
    "slrblr-1": partial(fit_bilinear, rank=1),
    "snlr": fit_kernel,
}


def _fit_factor(x: Floats, live: Floats, freedom: float, last: Floats) -> tuple[Floats, float]:
    """Weighting a ridge penalty by each row's last length makes it the row-sparse L2,1 penalty."""
    lengths = np.linalg.norm(last, axis=1, keepdims=True)
    room = np.sqrt(lengths / (lengths.mean() + 1e-9))
    weights, bias = _solve(_flat(x * room), live, freedom, sparse=False)
    return (weights.reshape(last.shape) * room).astype(np.float32), bias


def _solve(x: Floats, live: Floats, freedom: float, sparse: bool) -> tuple[Floats, float]:
    solver = LogisticRegression(C=freedom, class_weight="balanced", max_iter=500, random_state=0)
    if sparse:
        # scikit-learn 1.8 renamed the option, and does not install on Python 3.10.
        l1 = {"penalty": "l1"} if solver.l1_ratio is None else {"l1_ratio": 1.0}
        solver.set_params(**l1, solver="liblinear", tol=1e-3)
    solver.fit(x, live)
    return solver.coef_[0], float(solver.intercept_[0])


def _likeness(flat: Floats, support: Floats, gamma: float) -> Floats:
    return np.asarray(np.exp(-gamma * euclidean_distances(flat, support, squared=True)))


def _flat(features: Floats) -> Floats:
    return features.reshape(len(features), -1)
