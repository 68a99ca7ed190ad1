"""Five-point alignment: a tight crop to recognise, and two wider ones to judge liveness."""

from __future__ import annotations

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
MAX_OVERSAMPLING = 4


def tight_crop(image: Image, landmarks: Floats) -> Image:
    return _crop(image, similarity(landmarks, TEMPLATE), SIZE)


def wide_crop(image: Image, landmarks: Floats, size: int = SIZE) -> Image:
    return _crop(image, similarity(landmarks, WIDE_TEMPLATE * size / SIZE), size)


def far_crop(image: Image, landmarks: Floats, size: int = SIZE) -> Image:
    """The face as in the wide crop, and its surroundings pressed ever closer towards the edges."""
    to_image = cv2.invertAffineTransform(similarity(landmarks, WIDE_TEMPLATE))
    times = _oversampling(float(np.hypot(*to_image[0, :2])) * SIZE / size)
    places = cv2.transform(_far_grid(size * times), to_image)
    warped = cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA)


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 turn, scale and shift that brings `source` closest to `target`."""
    z, w = source[:, 0] + 1j * source[:, 1], target[:, 0] + 1j * target[:, 1]
    centred = z - z.mean()
    turn = np.vdot(centred, w) / np.vdot(centred, centred)
    shift = w.mean() - turn * z.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


@cache
def _far_grid(side: int) -> Floats:
    """Where each of its pixels lies, in the wide crop's pixels."""
    even = (np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1
    axis = (even + (FAR_REACH - 1) * even**3 + 1) * SIZE / 2 - 0.5
    return np.dstack(np.meshgrid(axis, axis))


def _oversampling(shrinkage: float) -> int:
    """A large face is warped larger and then averaged down, since aliasing looks like moire."""
    return int(np.clip(shrinkage + 0.25, 1, MAX_OVERSAMPLING))


def _crop(image: Image, matrix: Floats, size: int) -> Image:
    times = _oversampling(1 / float(np.hypot(*matrix[0, :2])))
    larger = matrix * times
    larger[:, 2] += (times - 1) / 2
    # Black borders would look like a phone's bezel.
    warped = cv2.warpAffine(image, larger, (size * times,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA)
