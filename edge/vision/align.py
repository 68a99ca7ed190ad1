"""Five-point alignment: a tight crop to recognise, and two wider ones to judge liveness."""

from __future__ import annotations

import math
from functools import cache

import cv2
import numpy as np

from edge.values import Floats, Image

SIZE = 112
# Where the ArcFace family of recognisers expects the landmarks.
TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
# Twice as much of the scene, so that the edge of a phone or a sheet of paper is in view.
WIDE_TEMPLATE = TEMPLATE / 2 + SIZE / 4
# The far crop reaches this much further than the wide one.
FAR_REACH = 1.7
# Shrinking by more than this in one step would alias, which looks like moire.
MAX_SHRINKAGE = 1.75
MAX_OVERSAMPLING = 4
CUBIC_BELOW = 1.3


def tight_crop(image: Image, landmarks: Floats) -> Image:
    """A large face is warped larger and averaged down, which keeps it sharper than halving."""
    matrix = similarity(landmarks, TEMPLATE)
    times = min(max(int(_shrinkage(matrix) + 2 - MAX_SHRINKAGE), 1), MAX_OVERSAMPLING)
    larger = matrix * times
    larger[:, 2] += (times - 1) / 2
    return cv2.resize(
        _warp(image, larger, SIZE * times), (SIZE, SIZE), interpolation=cv2.INTER_AREA
    )


def wide_crop(image: Image, landmarks: Floats, size: int = SIZE) -> Image:
    image, landmarks = halved(image, landmarks, size)
    matrix = similarity(landmarks, WIDE_TEMPLATE * size / SIZE)
    return _warp(image, matrix, size, _interpolation(_shrinkage(matrix)))


def far_crop(image: Image, landmarks: Floats, size: int = SIZE) -> Image:
    """The face as in the wide crop, and its surroundings pressed ever closer towards the edges."""
    image, landmarks = halved(image, landmarks, size)
    matrix = similarity(landmarks, WIDE_TEMPLATE)
    places = cv2.transform(_far_grid(size), cv2.invertAffineTransform(matrix))
    way = _interpolation(_shrinkage(matrix) * SIZE / size)
    return cv2.remap(image, places, None, way, borderMode=cv2.BORDER_REPLICATE)


def halved(image: Image, landmarks: Floats, size: int) -> tuple[Image, Floats]:
    """As often as a wide crop of that size allows."""
    shrinkage = _shrinkage(similarity(landmarks, WIDE_TEMPLATE)) * SIZE / size
    while shrinkage >= MAX_SHRINKAGE and min(image.shape[:2]) > 1:
        image, landmarks, shrinkage = halve(image), (landmarks - 0.5) / 2, shrinkage / 2
    return image, landmarks


def halve(image: Image) -> Image:
    """OpenCV averages by exactly two many times faster than by any other factor."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(
        image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
    )


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 turn, scale and shift that brings `source` closest to `target`."""
    # In plain Python, which is several times quicker than NumPy on five points.
    z, w = ([complex(*point) for point in points.tolist()] for points in (source, target))
    middle = sum(z) / len(z)
    spread = sum(abs(point - middle) ** 2 for point in z)
    turn = sum((a - middle).conjugate() * b for a, b in zip(z, w, strict=True)) / spread
    shift = sum(w) / len(w) - turn * middle
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


@cache
def _far_grid(side: int) -> Floats:
    """Where each of its pixels lies, in the wide crop's pixels."""
    even = (np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1
    axis = (even + (FAR_REACH - 1) * even**3 + 1) * SIZE / 2 - 0.5
    return np.dstack(np.meshgrid(axis, axis))


def _shrinkage(matrix: Floats) -> float:
    return 1 / math.hypot(*matrix[0, :2].tolist())


def _interpolation(shrinkage: float) -> int:
    """Between pixels of about their own size, a straight line blurs, and blur looks like a copy."""
    return cv2.INTER_CUBIC if shrinkage < CUBIC_BELOW else cv2.INTER_LINEAR


def _warp(image: Image, matrix: Floats, side: int, way: int = cv2.INTER_LINEAR) -> Image:
    # Black borders would look like a phone's bezel.
    return cv2.warpAffine(image, matrix, (side, side), None, way, cv2.BORDER_REPLICATE)
