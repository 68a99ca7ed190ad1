"""A simulated room behind a person, so that one portrait makes many different showings."""

from __future__ import annotations

import cv2
import numpy as np

from edge.simulate.canvas import blur, eye_distance, face_grid, spread, to_bytes, to_float
from edge.values import Floats, Image

MAX_FURNITURE = 8


def in_a_room(image: Image, eyes: Floats, backdrop: Image, rng: np.random.Generator) -> Image:
    """The head and shoulders stay as they are, and hide whatever is behind them."""
    picture = to_float(image)
    room = to_float(cv2.resize(backdrop, image.shape[1::-1]))
    plain = rng.uniform(0, 1)
    room = picture.copy() if rng.random() < 0.4 else room + plain * (_paint(rng) - room)
    for _ in range(rng.integers(1, MAX_FURNITURE + 1)):
        _furnish(room, eye_distance(eyes), rng)
    room = blur(room, rng.uniform(0.4, 1.2))
    return to_bytes(room + (picture - room) * spread(_person(*face_grid(image, eyes), rng)))


def _paint(rng: np.random.Generator) -> Floats:
    return np.asarray(rng.uniform(0.03, 1) * rng.normal(1, 0.1, 3), np.float32)


def _furnish(room: Floats, unit: float, rng: np.random.Generator) -> None:
    """One door, shelf, window or monitor: a box, filled or as a frame."""
    centre, size = rng.uniform(0, room.shape[1::-1]), unit * np.exp(rng.uniform(-1, 2.3, 2))
    corners = cv2.boxPoints((centre.tolist(), size.tolist(), rng.normal(0, 4))).astype(np.int32)
    if rng.random() < 0.75:
        cv2.fillConvexPoly(room, corners, _paint(rng).tolist())
    if rng.random() < 0.5:
        cv2.polylines(
            room, [corners], True, _paint(rng).tolist(), int(rng.integers(1, unit / 4 + 2))
        )


def _person(across: Floats, down: Floats, rng: np.random.Generator) -> Floats:
    head = np.hypot(across / 1.4, (down - 0.1) / 2.05)
    shoulders = np.hypot(across / rng.uniform(2.8, 3.8), np.minimum(down - 4.2, 0) / 2.5)
    return np.asarray(np.clip((1.1 - np.minimum(head, shoulders)) / 0.15, 0, 1))
