"""Fitting the way across the bands to people who were seen in both, on a terminal or off it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edge.bundle.manifest import Tail
from edge.matching.embed import unit_length
from edge.matching.faces import Faces
from edge.matching.low_rank import fit_low_rank
from edge.matching.space import Space
from edge.values import Floats

# The starting space counts as so many people, so that a few cannot move it far.
PRIOR_PEOPLE = 10


def fit_space(start: Space, visible: Faces, nir: Faces, steps: int) -> Space:
    """Moves the mean of hallucinated faces, then takes so many steps of the low-rank solver."""
    people = np.intersect1d(visible.people, nir.people)
    by_day = [visible.rows["vis"][visible.people == p] - start.mean_face for p in people]
    by_night = [nir.rows["hallucinated"][nir.people == p] - start.mean_hallucinated for p in people]
    shift = _band_shift(by_day, by_night)
    both = [unit_length(np.vstack([d, n - shift])) for d, n in zip(by_day, by_night, strict=True)]
    transform, _ = fit_low_rank(both, start.transform, steps)
    # A handful of people cannot show how strangers at large now score, but the transform can.
    wider, tail = max(1.0, _spread(transform) / _spread(start.transform)), start.tails["vis-nir"]
    tails = {
        **start.tails,
        "vis-nir": Tail(base=tail.base * wider, per_decade=tail.per_decade * wider),
    }
    mean = start.mean_hallucinated + shift
    return replace(start, mean_hallucinated=mean, transform=transform, tails=tails)


def _band_shift(by_day: list[Floats], by_night: list[Floats]) -> Floats:
    """What the camera adds to every face. What these people have in common by day cancels."""
    day, night = (np.array([rows.mean(axis=0) for rows in band]) for band in (by_day, by_night))
    kept = (day * night).sum() / (day * day).sum()
    return np.asarray((night - kept * day).sum(axis=0) / (len(day) + PRIOR_PEOPLE), np.float32)


def _spread(transform: Floats) -> float:
    """The standard deviation of the similarity of two random directions, once transformed."""
    energies = np.linalg.svd(transform, compute_uv=False) ** 2
    return float(np.linalg.norm(energies) / energies.sum())
