"""Match thresholds that follow from a false-accept target (safety rule 4)."""

from __future__ import annotations

import math
from statistics import NormalDist

from edge.bundle.manifest import BandPair, Tail
from edge.values import Band, Floats

BASE_RATE = 1e-3
# A visit gives a stranger many frames, but `access.evidence` asks more of each than of the last.
# On real recordings they then come to under one and a half tries.
TRIES_PER_VISIT = 2


def band_pair(first: Band, second: Band) -> BandPair:
    if first != second:
        return "vis-nir"
    return "vis-vis" if first == "vis" else "nir-nir"


def threshold(tail: Tail, templates: int, false_accept_rate: float) -> float:
    """The similarity that a stranger reaches with any of the templates in that share of visits."""
    return similarity_at(tail, false_accept_rate / (templates * TRIES_PER_VISIT))


def similarity_at(tail: Tail, rate: float) -> float:
    """The similarity that this share of pairs of different people reach."""
    return tail.base + tail.per_decade * math.log10(BASE_RATE / rate)


def normal_base(strangers: Floats) -> float:
    """A tail's base, from the mean and spread of scores that are too few to show it."""
    return float(strangers.mean() + strangers.std() * NormalDist().inv_cdf(1 - BASE_RATE))
