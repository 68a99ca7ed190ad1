"""Allowing for a site whose people look alike.

The bundle's tails are those of a mixed crowd, photographed anywhere. People of one age and origin,
enrolled through one camera, score far higher against each other, and so do the strangers who come
to their door. A gallery is taken for such a close crowd until its own faces show that it is not.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from edge.bundle.manifest import BandPair
from edge.matching.space import Space
from edge.matching.thresholds import band_pair, normal_base
from edge.values import BANDS, Band, Enrolled

# In decades. The first two are NUAA's fifteen people's. The NIR tail is already one camera's.
CLOSE_CROWD: dict[BandPair, float] = {"vis-vis": 3.2, "vis-nir": 2.3, "nir-nir": 1.0}
# Two standard errors of a tail's base, in decades, if it is estimated from one pair.
UNCERTAINTY = 8.0
# A few people who happen to differ say nothing of those who will come to the door.
MIN_PEOPLE, MAX_PEOPLE = 5, 300


def crowd_bases(space: Space, enrolled: Sequence[Enrolled]) -> dict[BandPair, float]:
    """The base that each tail needs for this gallery."""
    found = {band: _closeness(space, enrolled, band) for band in BANDS}
    known = {band_pair(band, band): share for band, share in found.items() if share is not None}
    known["vis-nir"] = known.get("vis-vis", known.get("nir-nir", 0.0))
    return {
        pair: space.tails[pair].base + share * CLOSE_CROWD[pair] * space.tails[pair].per_decade
        for pair, share in known.items()
    }


def _closeness(space: Space, enrolled: Sequence[Enrolled], band: Band) -> float | None:
    """1 for a close crowd. It leaves that only as far as the measurement's bounds demand."""
    faces = list({row.person.id: row.faceprint for row in enrolled if row.band == band}.values())
    if len(faces) < MIN_PEOPLE:
        return 1.0 if faces else None
    sample = np.array([face[band] for face in faces[:: math.ceil(len(faces) / MAX_PEOPLE)]])
    rows, pair = space.place({band: sample}, band, band), band_pair(band, band)
    scores, tail = (rows @ rows.T)[np.triu_indices(len(rows), 1)], space.tails[pair]
    measured = (normal_base(scores) - tail.base) / tail.per_decade
    doubt = UNCERTAINTY / math.sqrt(len(scores))
    decades = min(max(CLOSE_CROWD[pair], measured - doubt), measured + doubt)
    return max(0.0, decades / CLOSE_CROWD[pair])
