"""Match thresholds that follow from a false-accept target (safety rule 4)."""

from __future__ import annotations

import math

from edge.bundle.manifest import BandPair, Tail
from edge.values import Band

BASE_RATE = 1e-3
# A visit gives a stranger many frames, but much alike, and several in a row must agree.
TRIES_PER_VISIT = 2
# The people at one door share a camera, and often a family or an origin, so they score higher
# than strangers in the training data. A tiny gallery therefore gets no looser than this many.
MIN_COMPARISONS = 20


def band_pair(first: Band, second: Band) -> BandPair:
    if first != second:
        return "vis-nir"
    return "vis-vis" if first == "vis" else "nir-nir"


def threshold(tail: Tail, comparisons: int, false_accept_rate: float) -> float:
    """The similarity that a stranger reaches with any of the templates in that share of visits."""
    tries = max(comparisons, MIN_COMPARISONS) * TRIES_PER_VISIT
    return similarity_at(tail, false_accept_rate / tries)


def similarity_at(tail: Tail, rate: float) -> float:
    """The similarity that this share of pairs of different people reach."""
    return tail.base + tail.per_decade * math.log10(BASE_RATE / rate)
