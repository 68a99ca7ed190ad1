"""Simulated darker skin, because the public portraits are mostly of pale people."""

from __future__ import annotations

import numpy as np

from edge.simulate.canvas import face_grid, spread, tint, to_bytes, to_float
from edge.values import Floats, Image


def darken_skin(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """Dims the face and neck, and keeps their highlights, which do not depend on pigment."""
    across, down = face_grid(image, eyes)
    mask = np.clip((1.25 - np.hypot(across / 1.2, (down - 0.6) / 1.95)) / 0.4, 0, 1)
    picture, kept = to_float(image), rng.uniform(0.35, 0.7)
    dark = tint(picture ** rng.uniform(1.0, 1.4), kept * np.array([0.92, 0.95, 1.05]))
    return to_bytes(picture + (dark - picture) * spread(mask))
