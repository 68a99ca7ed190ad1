"""Five-point alignment: a tight crop to recognise, and a wide one to judge liveness."""

from __future__ import annotations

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
MAX_OVERSAMPLING = 4


def tight_crop(image: Image, landmarks: Floats) -> Image:
    return _crop(image, similarity(landmarks, TEMPLATE), SIZE)


def wide_crop(image: Image, landmarks: Floats, size: int = SIZE) -> Image:
    return _crop(image, similarity(landmarks, WIDE_TEMPLATE * size / SIZE), size)


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 turn, scale and shift that brings `source` closest to `target`."""
    z, w = source[:, 0] + 1j * source[:, 1], target[:, 0] + 1j * target[:, 1]
    centred = z - z.mean()
    turn = np.vdot(centred, w) / np.vdot(centred, centred)
    shift = w.mean() - turn * z.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _crop(image: Image, matrix: Floats, size: int) -> Image:
    # A large face is warped larger and then averaged down. Skipping pixels instead would add
    # aliasing, which looks like a screen's moire.
    times = int(np.clip(1 / np.hypot(*matrix[0, :2]) + 0.25, 1, MAX_OVERSAMPLING))
    larger = matrix * times
    larger[:, 2] += (times - 1) / 2
    # Black borders would look like a phone's bezel.
    warped = cv2.warpAffine(image, larger, (size * times,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA)
