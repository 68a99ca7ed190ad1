"""A colour picture as an active near-infrared camera might see the scene. Simulated, and crude."""

from __future__ import annotations

import cv2
import numpy as np

from edge.simulate.canvas import blur, eye_distance, face_grid, spread, to_bytes, to_float
from edge.values import Floats, Image


def to_nir(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """`eyes` holds the x and y of the two eyes."""
    across, down = face_grid(image, eyes)
    face = np.exp(-((across / 0.8) ** 2) - (down - 0.4) ** 2)
    grey = _reflectance(image, eye_distance(eyes), rng)
    grey = _even_out_ambient_light(grey, eye_distance(eyes), rng)
    grey = grey * _illuminator(across, down, rng)
    grey = grey * (rng.uniform(0.5, 0.78) / max(float(np.average(grey, weights=face)), 0.02))
    if rng.random() < 0.6:
        grey = grey + _pupil_glow(across, down, eyes, rng)
    return to_bytes(spread(grey))


def _reflectance(image: Image, unit: float, rng: np.random.Generator) -> Floats:
    """Red is nearest to infrared. Dark hair, irises and cloth turn light, and skin smooth."""
    red = rng.uniform(0.6, 1.1)
    grey = cv2.transform(to_float(image), np.array([[0.3 * (1 - red), 0.7 * (1 - red), red]]))
    grey = cv2.pow(np.clip(grey, 0, 1), rng.uniform(0.45, 0.9))
    smooth = cv2.bilateralFilter(grey, 5, rng.uniform(0.02, 0.1), unit / 15)
    floor = rng.uniform(0, 0.25)
    return np.asarray(floor + (1 - floor) * smooth, np.float32)


def _even_out_ambient_light(grey: Floats, unit: float, rng: np.random.Generator) -> Floats:
    """The lamp is beside the lens, so the photo's own side light and shadows fade."""
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    ambient = cv2.resize(blur(small, unit / 8), grey.shape[::-1])
    return np.asarray(grey / cv2.pow(ambient + 0.05, rng.uniform(0.1, 0.6)), np.float32)


def _illuminator(across: Floats, down: Floats, rng: np.random.Generator) -> Floats:
    """Brightest where the face points at the lens, and weak on whatever lies behind the person."""
    head = np.hypot(across / 1.45, (down - 0.1) / 2.0)
    shoulders = np.hypot(across / 3.2, (down - 4.6) / 2.8)
    person = np.clip((1.2 - np.minimum(head, shoulders)) / 0.35, 0, 1)
    behind = rng.uniform(0.1, 0.95)
    curve = 1 - rng.uniform(0.05, 0.4) * np.minimum(head, 1) ** 2
    return np.asarray(curve * (behind + (1 - behind) * person), np.float32)


def _pupil_glow(across: Floats, down: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    radius, strength = rng.uniform(0.03, 0.06), rng.uniform(0.1, 0.5)
    centres = ((eyes - eyes.mean(axis=0)) / eye_distance(eyes)).tolist()
    spots = [np.exp(-((across - x) ** 2 + (down - y) ** 2) / radius**2) for x, y in centres]
    return np.asarray(strength * (spots[0] + spots[1]), np.float32)
