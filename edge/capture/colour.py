"""Cheap measures of a whole frame: how much is lit, and how much true colour it has."""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Floats, Image
from edge.vision.quality import MIN_BRIGHTNESS

CELLS, SAMPLES_A_CELL = (32, 24), 4
# A clipped channel bends a tint into other hues.
CLIPPED = 235
MIN_CELLS = 30
# In grey levels of `colour`. docs/cameras.md gives what real and tinted frames measure.
CLEAR_COLOUR = 5.0
GREY_WITHIN = 1.0
# Red and blue over green.
PURPLE_FROM = 1.1

_ACROSS, _DOWN = np.meshgrid(*(np.linspace(-1, 1, count) for count in CELLS))
_OFF_CENTRE = (_ACROSS**2 + _DOWN**2).ravel()


def cells(image: Image) -> Floats:
    """The mean blue, green and red of each cell of a grid, in which noise has averaged out."""
    return _means(_samples(image))


def lit_share(image: Image) -> float:
    """The share of the frame that is bright enough for a face there to be judged."""
    return float((cells(image).mean(axis=1) >= MIN_BRIGHTNESS).mean())


def is_grey(image: Image) -> bool:
    """As from a monochrome sensor. A colour camera's picture of a white wall is not."""
    return bool(np.ptp(cells(image), axis=1).mean() < GREY_WITHIN)


def is_purple(image: Image) -> bool:
    """As from a colour sensor with no infrared filter."""
    blue, green, red = cells(image).mean(axis=0)
    return bool(min(blue, red) > PURPLE_FROM * green)


def colour(image: Image) -> float:
    """How far the frame's parts differ between warm and cool, beyond any one tint.

    A colour sensor tints NIR purple, and its lens shifts that tint towards the edges. Both
    are fitted and taken away. Skin, sky and most paint are left.
    """
    samples = _samples(image)
    unclipped = ~_means(cv2.threshold(samples, CLIPPED, 255, cv2.THRESH_BINARY)[1]).any(axis=1)
    blue, green, red = _means(samples)[unclipped].T
    if len(green) < MIN_CELLS:
        return 0.0
    tints = np.stack([green, green * _OFF_CENTRE[unclipped], np.ones_like(green)], axis=1)
    fitted = tints @ np.linalg.lstsq(tints, red - blue, rcond=None)[0]
    return float((red - blue - fitted).std())


def _samples(image: Image) -> Image:
    size = [count * SAMPLES_A_CELL for count in CELLS]
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)


def _means(samples: Image) -> Floats:
    means = cv2.resize(samples, CELLS, interpolation=cv2.INTER_AREA)
    return means.reshape(-1, 3).astype(np.float32)
