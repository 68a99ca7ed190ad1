"""Fitting a site's correction to the ViT, in NumPy, from a few shots."""

from __future__ import annotations

import numpy as np

from edge.values import Floats

NEWTON_STEPS = 12


def fit_head(features: Floats, odds: Floats, live: Floats, stiffness: float) -> Floats:
    """Ridge logistic regression on top of the model's own `odds`.

    The model's features are whitened on the live faces of over a thousand people, so the squared
    length of the weights is how far the correction moves the odds of people at large. Keeping it
    short is what stops the site from learning "the installer is live". There is no intercept,
    for the same reason.
    """
    features = features.astype(np.float64)
    share = np.where(live, 0.5 / live.sum(), 0.5 / (~live).sum())
    weights = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chance = (1 + np.tanh((odds + features @ weights) / 2)) / 2
        slope = features.T @ (share * (chance - live)) + stiffness * weights
        # Floored, so that a sample the model is sure of and wrong about cannot cause a wild step.
        bend = share * np.maximum(chance * (1 - chance), 0.03)
        curvature = (features.T * bend) @ features + stiffness * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, slope)
    return weights.astype(np.float32)
