import numpy as np
import pytest
from scipy.stats import beta
from sklearn.metrics import roc_auc_score

from edge.liveness.rates import Rate, auc


@pytest.mark.parametrize(("errors", "trials"), [(0, 10), (1, 10), (9, 10), (30, 3000)])
def test_the_upper_bound_agrees_with_scipy(errors, trials):
    expected = beta.ppf(0.95, errors + 1, trials - errors)
    assert Rate(errors, trials).upper_bound == pytest.approx(expected)


def test_auc_agrees_with_scikit_learn_even_with_ties():
    rng = np.random.default_rng(0)
    live, attacks = rng.integers(2, 9, 50), rng.integers(0, 6, 70)
    expected = roc_auc_score([1] * 50 + [0] * 70, [*live, *attacks])
    assert auc(live, attacks) == pytest.approx(expected)


def test_a_rate_shows_its_counts():
    assert [str(Rate.of(wrong)) for wrong in ([True, False], [])] == ["1/2 (50.0%)", "0/0"]
