"""A calibrated space, to and from what the store keeps of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.matching.space import Space
from edge.pipeline import Pipeline
from edge.store.calibrations import Calibration


def to_calibration(space: Space, people: Sequence[str], pipeline: Pipeline) -> Calibration:
    """`people` are those whom the space was refitted to, if it was.

    Thresholds are kept as a rise in decades, which still has a meaning for another model.
    """
    rises: dict[str, float] = {
        pair: (space.tails[pair].base - tail.base) / tail.per_decade
        for pair, tail in pipeline.space.tails.items()
    }
    if not people:
        return Calibration(rises)
    refit = {
        "mean_hallucinated": space.mean_hallucinated,
        "transform": space.transform,
        "per_decade": np.array(space.tails["vis-nir"].per_decade),
    }
    return Calibration(rises, pipeline.bundle.matching_version, refit, people)


def space_in_force(calibration: Calibration | None, pipeline: Pipeline) -> Space:
    """Without its refit, a calibration's stricter thresholds still stay."""
    shipped = pipeline.space
    if calibration is None:
        return shipped
    space = shipped.raised_to(
        {pair: t.base + calibration.rises[pair] * t.per_decade for pair, t in shipped.tails.items()}
    )
    if calibration.refit is None or is_outdated(calibration, pipeline):
        return space
    refit = calibration.refit
    across = space.tails["vis-nir"].model_copy(update={"per_decade": float(refit["per_decade"])})
    return replace(
        space,
        mean_hallucinated=refit["mean_hallucinated"],
        transform=refit["transform"],
        tails={**space.tails, "vis-nir": across},
    )


def is_outdated(calibration: Calibration | None, pipeline: Pipeline) -> bool:
    """Whether it had a refit that is erased, or that was made for other models."""
    if calibration is None or calibration.model is None:
        return False
    return calibration.refit is None or calibration.model != pipeline.bundle.matching_version
