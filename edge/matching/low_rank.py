"""The low-rank embedding's solver (Lezama, Qiu and Sapiro, CVPR 2017).

T makes each person's embeddings, from both bands, span as little as possible, while everyone's
together span as much as possible.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from edge.values import Floats

STEP, SMALLEST_STEP = 0.05, 1e-4
# Singular values under this are taken as zero, as the nuclear norm's subgradient requires.
RANK_TOLERANCE = 1e-3


def fit_low_rank(people: Sequence[Floats], start: Floats, steps: int) -> tuple[Floats, list[float]]:
    """`people` holds rows of embeddings for each person. Returns T, and the objective by step.

    Projected subgradient descent, keeping T's largest singular value at 1. A step that would not
    lower the objective is halved. Apply T as `embeddings @ T`.
    """
    by_count: dict[int, list[Floats]] = defaultdict(list)
    for rows in people:
        by_count[len(rows)].append(rows)
    stacks = [np.stack(group) for group in by_count.values()]
    transform, step = _unit_norm(start.astype(np.float64)), STEP
    value, slope = _objective(stacks, transform)
    values = [value]
    while len(values) <= steps and step >= SMALLEST_STEP and slope.any():
        moved = _unit_norm(transform - step * _unit_norm(slope))
        value, slope_there = _objective(stacks, moved)
        if value < values[-1]:
            transform, slope = moved, slope_there
            values.append(value)
        else:
            step /= 2
    return transform.astype(np.float32), values


def _objective(stacks: list[Floats], transform: Floats) -> tuple[float, Floats]:
    """Each person's nuclear norm, summed, less everyone's together; and its subgradient."""
    everyone = np.concatenate([stack.reshape(-1, len(transform)) for stack in stacks])
    norms, slopes = zip(*(_nuclear_norm(stack, transform) for stack in stacks), strict=True)
    overall, overall_slope = _nuclear_norm(everyone[None], transform)
    return sum(norms) - overall, sum(slopes) - overall_slope


def _nuclear_norm(stack: Floats, transform: Floats) -> tuple[float, Floats]:
    """The sum of the nuclear norms of `stack @ transform`, and its subgradient."""
    left, values, right = np.linalg.svd(stack @ transform, full_matrices=False)
    direction = (left * (values > RANK_TOLERANCE)[:, None, :]) @ right
    width = stack.shape[-1]
    return float(values.sum()), stack.reshape(-1, width).T @ direction.reshape(-1, width)


def _unit_norm(matrix: Floats) -> Floats:
    return np.asarray(matrix / np.linalg.norm(matrix, 2))
