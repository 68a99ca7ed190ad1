"""A simulated camera and room. Both classes pass through it, so that it never marks the label."""

from __future__ import annotations

import cv2
import numpy as np

from edge.simulate.canvas import blur, saturate, spread, tint, to_bytes, to_float
from edge.values import Image


def add_noise(image: Image, sigma: float, rng: np.random.Generator) -> Image:
    """Sensor noise, `sigma` in grey levels."""
    noise = rng.standard_normal(image.shape[:2], np.float32) * (sigma / 255)
    return to_bytes(to_float(image) + spread(noise))


def photograph(image: Image, rng: np.random.Generator) -> Image:
    """The same scene at another exposure, white balance, sharpness, motion and compression."""
    picture = cv2.pow(to_float(image), float(np.exp(rng.normal(0, 0.2))))
    picture = saturate(picture, rng.uniform(0.5, 1.15))
    exposure = rng.uniform(0.35, 0.8) if rng.random() < 0.25 else rng.uniform(0.8, 1.25)
    picture = tint(picture, exposure * rng.normal(1, 0.04, 3)) + rng.uniform(-0.03, 0.05)
    softened = blur(picture, rng.uniform(0.5, 1.2))
    # Above 1 this sharpens, as webcams do.
    keep = rng.uniform(0, 1.8)
    result = to_bytes(cv2.addWeighted(picture, keep, softened, 1 - keep, 0))
    if rng.random() < 0.15:
        result = cv2.blur(result, (int(rng.integers(2, 7)), int(rng.integers(1, 4))))
    if rng.random() < 0.6:
        result = add_noise(result, rng.uniform(0, 5), rng)
    if rng.random() < 0.5:
        result = compress(result, int(rng.integers(45, 96)))
    return result


def compress(image: Image, quality: int) -> Image:
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
