"""The same face, framed a little differently."""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Floats, Image

MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


def reframe(image: Image, landmarks: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """Mirrors, cuts off at the frame's edge, and shakes the landmarks as a detector does."""
    if rng.random() < 0.5:
        image = cv2.flip(image, 1)
        landmarks = (landmarks * (-1, 1) + (image.shape[1] - 1, 0))[MIRRORED_LANDMARKS]
    centre, unit = landmarks.mean(axis=0), float(np.ptp(landmarks, axis=0).max())
    reach = np.where(rng.random((2, 2)) < 0.08, rng.uniform(1.4, 2.8, (2, 2)), 99) * unit
    left, top = np.maximum(centre - reach[0], 0).astype(int)
    right, bottom = (centre + reach[1]).astype(int)
    turn = rng.normal(0, 0.06)
    shake = np.array([[1, turn], [-turn, 1]]) * np.exp(rng.normal(0, 0.08))
    shaken = (landmarks - centre) @ shake + centre + rng.normal(0, 0.07 * unit, 2)
    return image[top:bottom, left:right], shaken - (left, top)


def backdrop_from(image: Image, rng: np.random.Generator) -> Image:
    """Part of someone's room or chest, as if they were holding a picture up."""
    height, width = (np.array(image.shape[:2]) * rng.uniform(0.35, 1)).astype(int)
    top, left = rng.integers(0, np.array(image.shape[:2]) - (height, width) + 1)
    return image[top : top + height, left : left + width]
