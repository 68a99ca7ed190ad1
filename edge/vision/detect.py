"""Faces and their five landmarks, from YuNet."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from edge.bundle.session import Model
from edge.values import Box, Floats, Image
from edge.vision.align import halve

STRIDES = (8, 16, 32)
# A face near enough to decide on is still 25 px wide when the frame's shorter side is shrunk to
# this. At 120, its landmarks are too rough to recognise it by.
SEARCH_SIDE = 192
# The longer side may be this many times as long before it sets the scale.
WIDEST = 2
MIN_SCORE = 0.6
MAX_OVERLAP = 0.3
# In face sizes; and how much more a surer cell counts.
SAME_FACE_WITHIN, VOTE_POWER = 0.15, 20


@dataclass(frozen=True)
class Face:
    box: Box
    landmarks: Floats
    """Five points, x and y: the eyes, the nose and the corners of the mouth, left to right."""
    score: float


class Detector:
    def __init__(self, model: Model) -> None:
        self._model = model

    def find(self, image: Image, side: int = SEARCH_SIDE) -> list[Face]:
        """Every face, nearest first. The picture's shorter side is searched at `side` or less."""
        scale = search_scale(image, side)
        small = _shrink_quickly(image, scale)
        height, width = small.shape[:2]
        padded = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        faces = _decode(self._model.run_image(padded), padded.shape[:2], scale)
        return sorted(faces, key=lambda face: -face.box.size)


def search_scale(image: Image, side: int) -> float:
    return float(min(1.0, side / min(image.shape[:2]), WIDEST * side / max(image.shape[:2])))


def shrink(image: Image, scale: float) -> Image:
    if scale >= 1:
        return image
    return cv2.resize(image, _scaled_size(image, scale), interpolation=cv2.INTER_AREA)


def _scaled_size(image: Image, scale: float) -> list[int]:
    return [max(1, round(length * scale)) for length in image.shape[1::-1]]


def _shrink_quickly(image: Image, scale: float) -> Image:
    size = _scaled_size(image, scale)
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = halve(image)
    return cv2.resize(image, size) if scale < 1 else image


def _decode(outputs: list[Floats], shape: tuple[int, ...], scale: float) -> list[Face]:
    """YuNet gives four kinds of output, each for three sizes of cell."""
    classes, objects, boxes, points = (
        np.concatenate(outputs[first : first + 3], axis=1)[0] for first in range(0, 12, 3)
    )
    squared = (classes * objects).ravel()
    found = np.flatnonzero(squared >= MIN_SCORE**2)
    cells, scores = _cells(*shape)[found], np.sqrt(squared[found].clip(max=1))
    places, cell_sizes = cells[:, :2], cells[:, 2:] / scale
    sizes = np.exp(boxes[found, 2:]) * cell_sizes
    centres = (places + boxes[found, :2]) * cell_sizes
    landmarks = (points[found].reshape(-1, 5, 2) + places[:, None]) * cell_sizes[:, None]
    rectangles = np.hstack([centres - sizes / 2, sizes]).tolist()
    faces = []
    for best in cv2.dnn.NMSBoxes(rectangles, scores.tolist(), 0.0, MAX_OVERLAP):
        # Several cells see each face. The best one's landmarks alone would jump when another wins.
        apart = np.hstack([centres - centres[best], sizes - sizes[best]]) / sizes[best].max()
        votes = (np.abs(apart).max(axis=1) < SAME_FACE_WITHIN) * scores**VOTE_POWER
        voted = (votes @ landmarks.reshape(-1, 10) / votes.sum()).reshape(5, 2)
        faces.append(Face(Box(*rectangles[best]), voted, float(scores[best])))
    return faces


@lru_cache(maxsize=16)
def _cells(height: int, width: int) -> Floats:
    """Each output cell's column, row and size."""
    cells = [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)]
    return np.array(cells, np.float32)
