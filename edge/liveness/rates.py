"""Error rates, with the counts and bounds that make them honest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.values import Floats

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Rate:
    errors: int
    trials: int

    @staticmethod
    def of(wrong: Floats | list[bool]) -> Rate:
        return Rate(int(np.sum(wrong)), len(wrong))

    @staticmethod
    def pooled(rates: Sequence[Rate]) -> Rate:
        return Rate(sum(rate.errors for rate in rates), sum(rate.trials for rate in rates))

    @property
    def value(self) -> float:
        return self.errors / self.trials if self.trials else math.nan

    @property
    def upper_bound(self) -> float:
        """One-sided, exact (Clopper and Pearson), for independent trials."""
        n, counts = self.trials, np.arange(self.errors + 1)
        ways = [math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for k in counts]
        low, high = 0.0, 1.0
        for _ in range(40):
            p = (low + high) / 2
            as_few = np.exp(ways + counts * math.log(p) + (n - counts) * math.log1p(-p)).sum()
            low, high = (p, high) if as_few > 1 - CONFIDENCE else (low, p)
        return high

    def __str__(self) -> str:
        return f"{self.errors}/{self.trials}" + (f" ({self.value:.1%})" if self.trials else "")


def auc(live: Floats, attacks: Floats) -> float:
    """The chance that a live face scores above an attack, with ties as half."""
    ordered = np.sort(attacks)
    beaten = np.searchsorted(ordered, live, "left") + np.searchsorted(ordered, live, "right")
    return float(beaten.mean() / (2 * len(attacks)))
