"""What the simulators share: float pictures, and positions measured from the eyes."""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Floats, Image


def to_float(image: Image) -> Floats:
    return image.astype(np.float32) / 255


def to_bytes(picture: Floats) -> Image:
    return cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)


def blur(picture: Image, sigma: float) -> Image:
    return cv2.GaussianBlur(picture, (0, 0), max(sigma, 0.01))


def saturate(picture: Floats, amount: float) -> Floats:
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    mixed: Image = cv2.addWeighted(picture, amount, grey, 1 - amount, 0)
    return mixed


def tint(picture: Floats, gains: Floats) -> Floats:
    """Scales blue, green and red."""
    tinted: Image = cv2.transform(picture, np.diag(gains))
    return tinted


def spread(plane: Floats) -> Floats:
    """One value a pixel as three. NumPy is several times slower to broadcast it."""
    planes: Image = cv2.merge([plane.astype(np.float32)] * 3)
    return planes


def eye_distance(eyes: Floats) -> float:
    return float(np.linalg.norm(eyes[1] - eyes[0]))


def face_grid(image: Image, eyes: Floats) -> tuple[Floats, Floats]:
    """A row of x and a column of y for the picture, in eye distances from between the eyes."""
    (x, y), unit = eyes.mean(axis=0).tolist(), eye_distance(eyes)
    height, width = image.shape[:2]
    across = (np.arange(width, dtype=np.float32)[None] - x) / unit
    down = (np.arange(height, dtype=np.float32)[:, None] - y) / unit
    return across, down
