"""Fitting the low-rank embedding (Lezama, Qiu and Sapiro, CVPR 2017).

T makes each person's embeddings, from both bands, span as little as possible, while everyone's
together span as much as possible.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from edge.values import Floats

STEP = 0.05
# Singular values under this are taken as zero, as the nuclear norm's subgradient requires.
RANK_TOLERANCE = 1e-3


def fit_low_rank(people: Sequence[Floats], steps: int) -> tuple[Floats, list[float]]:
    """`people` holds rows of embeddings for each person. Returns T, and the objective by step.

    Projected subgradient descent from the identity, keeping T's largest singular value at 1.
    Apply T as `embeddings @ T`.
    """
    by_count: dict[int, list[Floats]] = defaultdict(list)
    for rows in people:
        by_count[len(rows)].append(rows)
    stacks = [np.stack(group) for group in by_count.values()]
    everyone = np.concatenate(people)[None]
    transform, objective = np.eye(everyone.shape[-1]), []
    for _ in range(steps):
        within = [_nuclear_norm(stack, transform) for stack in stacks]
        overall, overall_slope = _nuclear_norm(everyone, transform)
        objective.append(sum(norm for norm, _ in within) - overall)
        slope = sum(slope for _, slope in within) - overall_slope
        transform = transform - STEP * slope / np.linalg.norm(slope, 2)
        transform /= np.linalg.norm(transform, 2)
    return transform.astype(np.float32), objective


def _nuclear_norm(stack: Floats, transform: Floats) -> tuple[float, Floats]:
    """The sum of the nuclear norms of `stack @ transform`, and its subgradient."""
    left, values, right = np.linalg.svd(stack @ transform, full_matrices=False)
    direction = (left * (values > RANK_TOLERANCE)[:, None, :]) @ right
    width = stack.shape[-1]
    return float(values.sum()), stack.reshape(-1, width).T @ direction.reshape(-1, width)
