"""What a screen or paper does to the picture that it carries."""

from __future__ import annotations

import cv2
import numpy as np

from edge.simulate.canvas import blur, saturate, spread, tint
from edge.values import Floats


def on_screen(picture: Floats, across: Floats, down: Floats, rng: np.random.Generator) -> Floats:
    """Vivid colours, burnt highlights, a cold cast, and sometimes moire."""
    picture = cv2.pow(picture, rng.uniform(0.75, 1.4))
    picture = saturate(picture, rng.uniform(0.9, 2.1))
    cast = np.array([rng.uniform(0.95, 1.4), rng.uniform(0.88, 1.1), rng.uniform(0.8, 1.15)])
    picture = tint(picture, cast * rng.uniform(0.9, 1.45)) + rng.uniform(-0.04, 0.1)
    bloom = blur(np.maximum(picture - 0.7, 0), rng.uniform(1, 2.5))
    picture = picture + bloom * rng.uniform(0, 1)
    if rng.random() < 0.25:
        picture = picture * spread(_moire(across, down, rng))
    return blur(np.clip(picture, 0, 1), rng.uniform(0.1, 0.8))


def on_paper(picture: Floats, across: Floats, rng: np.random.Generator) -> Floats:
    """Weak blacks, dull whites, grain and a bent sheet's shading. A quarter are monochrome."""
    picture = saturate(picture, 0.0 if rng.random() < 0.25 else rng.uniform(0.45, 1.2))
    picture = cv2.pow(np.clip(picture, 0, 1), rng.uniform(0.65, 1.4))
    black, white = rng.uniform(0.04, 0.25), rng.uniform(0.65, 1.0)
    picture = tint(black + (white - black) * picture, rng.normal(1, 0.06, 3))
    grain = rng.standard_normal(picture.shape[:2], np.float32) * rng.uniform(0, 0.04)
    bend = rng.uniform(0, 0.15) * np.sin(across * rng.uniform(0.3, 1.2) + rng.uniform(0, 7))
    return blur(picture * spread(1 + grain + bend), rng.uniform(0.2, 1.0))


def glare(across: Floats, down: Floats, rng: np.random.Generator) -> Floats:
    """A window or a lamp mirrored in the surface, as light to add."""
    angle = rng.uniform(0, np.pi)
    x, y = across - rng.uniform(-2, 2), down - rng.uniform(-2, 2)
    along = (x * float(np.cos(angle)) + y * float(np.sin(angle))) / rng.uniform(1, 6)
    athwart = (y * float(np.cos(angle)) - x * float(np.sin(angle))) / rng.uniform(0.25, 2)
    distance = along * along + athwart * athwart
    return spread(rng.uniform(0.05, 0.4) / (1 + distance ** int(rng.choice([2, 6]))))


def _moire(across: Floats, down: Floats, rng: np.random.Generator) -> Floats:
    kx, ky, curve = rng.uniform(-35, 35), rng.uniform(-35, 35), rng.uniform(-2, 2)
    phase = kx * across + ky * down + curve * across * down
    return np.asarray(1 + rng.uniform(0.02, 0.1) * np.sin(phase), np.float32)
