"""Simulated hats, scarves and glare on glasses, and a badge photo."""

from __future__ import annotations

import cv2
import numpy as np

from edge.simulate.camera import compress
from edge.simulate.canvas import blur, eye_distance, face_grid, spread, to_bytes, to_float
from edge.values import Floats, Image

BADGE_HEIGHT, BADGE_QUALITY = 150, 70


def hat(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """A woollen hat, pulled down to the brows."""
    across, down = face_grid(image, eyes)
    brim = -rng.uniform(0.3, 0.5) + 0.1 * across**2
    return _cloth(image, (down < brim) & (np.hypot(across / 1.45, (down + 0.3) / 1.8) < 1), rng)


def scarf(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """Over the chin and the mouth."""
    across, down = face_grid(image, eyes)
    edge = rng.uniform(0.8, 1.05) - 0.15 * across**2
    return _cloth(image, (down > edge) & (np.hypot(across / 1.6, (down - 1.6) / 1.5) < 1), rng)


def glare(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """Dark rims, and the lamp's reflection in each lens."""
    across, down = face_grid(image, eyes)
    picture, size, (x, y) = to_float(image), rng.uniform(0.1, 0.2), rng.normal(0, 0.08, 2).tolist()
    for side in (-0.5, 0.5):
        lens = (((across - side) / 0.42) ** 4 + (down / 0.27) ** 4) ** 0.25
        spot = 1.5 * np.exp(-((across - side - x) ** 2 + (down - y) ** 2) / size**2)
        rim = np.exp(-(((lens - 1) / 0.09) ** 2))
        picture = picture * spread(1 - 0.8 * rim) + spread(spot * (lens < 1))
    return to_bytes(picture)


def badge(image: Image, eyes: Floats) -> Image:
    """Head and neck, framed as in a passport, shrunk and compressed."""
    (x, y), unit = eyes.mean(axis=0).tolist(), eye_distance(eyes)
    framed = cv2.getRectSubPix(image, (round(3.9 * unit), round(5 * unit)), (x, y + 0.3 * unit))
    scale = BADGE_HEIGHT / framed.shape[0]
    small = cv2.resize(framed, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return compress(small, BADGE_QUALITY)


def _cloth(image: Image, covered: Floats, rng: np.random.Generator) -> Image:
    weave = blur(rng.normal(1, 0.3, covered.shape).astype(np.float32), 1)
    cloth = spread(weave) * rng.uniform(0.1, 0.7, 3).astype(np.float32)
    picture = to_float(image)
    return to_bytes(picture + (cloth - picture) * spread(blur(covered.astype(np.float32), 1)))
