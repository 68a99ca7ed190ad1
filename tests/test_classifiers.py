"""The gate's classifiers, and the ONNX that each becomes."""

import numpy as np
import pytest

from edge.bundle.session import Model
from edge.liveness.adapt import fit_head
from edge.liveness.rates import auc
from export.convert.entries import features
from export.convert.networks import gate_score
from export.train.classifiers import FITS


def faces(seed):
    """Noise, with a patch that is brighter in live ones."""
    rng, live = np.random.default_rng(seed), np.arange(400) % 2 == 0
    matrices = rng.normal(size=(400, 10, 10)).astype(np.float32)
    matrices[live, 2:5, 3:7] += 1
    return matrices, live


@pytest.mark.parametrize("name", FITS)
def test_each_learns_and_scores_the_same_as_onnx(name):
    scorer, (unseen, live) = FITS[name](*faces(0), 0.1), faces(1)
    scores = scorer.score(unseen)
    assert auc(scores[live], scores[~live]) > 0.93
    model = Model("reflectance", gate_score(scorer, (10, 10)), features(10, 10))
    assert [model.run(x[None])[0].item() for x in unseen[:5]] == pytest.approx(scores[:5], abs=1e-3)


def test_sparse_and_low_rank_mean_what_they_say():
    assert np.count_nonzero(FITS["slr"](*faces(0), 0.02).weights) < 25
    ranks = [
        np.linalg.matrix_rank(FITS[n](*faces(0), 0.1).weights, 1e-5) for n in ("slrblr-1", "slrblr")
    ]
    assert ranks[0] == 1 < ranks[1] <= 4
    assert 0 < len(FITS["snlr"](*faces(0), 0.1).support) < 200


def test_a_sites_head_corrects_what_is_wrong_and_leaves_alone_what_is_right():
    matrices, live = faces(0)
    rows = matrices.reshape(400, -1) - matrices.mean(axis=0).ravel()
    wrong, right = np.full(400, 1.0), np.where(live, 8.0, -8.0)
    assert ((wrong + rows @ fit_head(rows, wrong, live, 0.03) > 0) == live).mean() > 0.9
    assert np.linalg.norm(fit_head(rows, right, live, 0.03)) < 0.05
