"""A calibrated space, to and from what the store keeps of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edge.matching.space import Space
from edge.pipeline import Pipeline
from edge.store.calibrations import Calibration
from edge.store.vault import Arrays


def to_arrays(space: Space, shipped: Space) -> Arrays:
    """Thresholds are kept as a rise in decades, which still has a meaning for another model."""
    arrays = {
        "mean_hallucinated": space.mean_hallucinated,
        "transform": space.transform,
        "per_decade": np.array(space.tails["vis-nir"].per_decade),
    }
    for pair, tail in shipped.tails.items():
        arrays[pair] = np.array((space.tails[pair].base - tail.base) / tail.per_decade)
    return arrays


def space_in_force(calibration: Calibration | None, pipeline: Pipeline) -> Space:
    """A refit for other models is set aside. Its stricter thresholds stay."""
    shipped = pipeline.space
    if calibration is None:
        return shipped
    arrays = calibration.arrays
    space = shipped.raised_to(
        {pair: t.base + float(arrays[pair]) * t.per_decade for pair, t in shipped.tails.items()}
    )
    if is_outdated(calibration, pipeline):
        return space
    across = space.tails["vis-nir"].model_copy(update={"per_decade": float(arrays["per_decade"])})
    return replace(
        space,
        mean_hallucinated=arrays["mean_hallucinated"],
        transform=arrays["transform"],
        tails={**space.tails, "vis-nir": across},
    )


def is_outdated(calibration: Calibration | None, pipeline: Pipeline) -> bool:
    return calibration is not None and calibration.model != pipeline.bundle.matching_version
