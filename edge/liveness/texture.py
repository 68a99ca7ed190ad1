"""The texture gate's features: colour LBP, Haralick's 13, and colour moments."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.values import Floats, Image

LEVELS = 32
# Clockwise, so that neighbouring bits are neighbouring pixels.
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_UNIFORM = [code for code in range(256) if (code ^ (code >> 1 | code << 7 & 255)).bit_count() <= 2]
_BINS = len(_UNIFORM) + 1
_BIN_OF_CODE = np.full(256, _BINS - 1, np.uint8)
_BIN_OF_CODE[_UNIFORM] = range(len(_UNIFORM))

_LEVEL = np.arange(LEVELS, dtype=np.float32)
_SUM = np.arange(2 * LEVELS - 1, dtype=np.float32)
# Matrices that add up a flattened co-occurrence matrix by i + j, and by |i - j|.
_BY_SUM = (np.add.outer(_LEVEL, _LEVEL).reshape(-1, 1) == _SUM).astype(np.float32)
_BY_GAP = (np.abs(np.subtract.outer(_LEVEL, _LEVEL)).reshape(-1, 1) == _LEVEL).astype(np.float32)


def grey_features(grey: Image) -> Floats:
    """All that a NIR face has: LBP, Haralick, and the mean and spread of its brightness."""
    return np.concatenate([lbp_histogram(grey), haralick(grey), _moments(grey)])


def colour_features(face: Image) -> Floats:
    """LBP of Y, Cr and Cb, Haralick of Y, and the mean and spread of H, S and V."""
    planes = cv2.split(cv2.cvtColor(face, cv2.COLOR_BGR2YCrCb))
    moments = _moments(cv2.cvtColor(face, cv2.COLOR_BGR2HSV))
    return np.concatenate([*map(lbp_histogram, planes), haralick(planes[0]), moments])


def lbp_histogram(plane: Image) -> Floats:
    """The share of each of the 58 uniform 3 x 3 patterns, and of all the others together."""
    centre = plane[1:-1, 1:-1]
    height, width = centre.shape
    codes = np.zeros_like(centre)
    for bit, (y, x) in enumerate(_RING):
        above: Image = cv2.compare(plane[y : y + height, x : x + width], centre, cv2.CMP_GE)
        codes |= above & (1 << bit)
    counts = cv2.calcHist([cv2.LUT(codes, _BIN_OF_CODE)], [0], None, [_BINS], [0, _BINS])
    return np.asarray(counts.ravel() / codes.size, np.float32)


def haralick(grey: Image) -> Floats:
    """Haralick's first 13 features at 32 grey levels, averaged over four directions."""
    joint = _co_occurrence(grey // (256 // LEVELS))
    flat, single = joint.reshape(4, -1), joint.sum(axis=1)
    sums, gaps = flat @ _BY_SUM, flat @ _BY_GAP
    mean, sum_mean, contrast = single @ _LEVEL, sums @ _SUM, gaps @ _LEVEL**2
    variance = np.maximum(single @ _LEVEL**2 - mean**2, 1e-6)
    entropy, single_entropy = _entropy(flat), _entropy(single)
    information = np.maximum(2 * single_entropy - entropy, 0)
    features = [
        (flat * flat).sum(axis=1),
        contrast,
        1 - contrast / (2 * variance),
        variance,
        gaps @ (1 / (1 + _LEVEL**2)),
        sum_mean,
        sums @ _SUM**2 - sum_mean**2,
        _entropy(sums),
        entropy,
        gaps.var(axis=1),
        _entropy(gaps),
        -information / np.maximum(single_entropy, 1e-6),
        np.sqrt(1 - np.exp(-2 * information)),
    ]
    return np.asarray(np.mean(features, axis=1), np.float32)


def _co_occurrence(levels: Image) -> NDArray[Any]:
    neighbours = (
        (levels[:, :-1], levels[:, 1:]),
        (levels[:-1], levels[1:]),
        (levels[:-1, :-1], levels[1:, 1:]),
        (levels[:-1, 1:], levels[1:, :-1]),
    )
    counts = np.stack(
        [cv2.calcHist(pair, [0, 1], None, [LEVELS] * 2, [0, LEVELS] * 2) for pair in neighbours]
    )
    counts = counts + counts.transpose(0, 2, 1)
    return np.asarray(counts / counts.sum(axis=(1, 2), keepdims=True))


def _entropy(shares: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(-(shares * np.log2(shares + 1e-20)).sum(axis=1))


def _moments(picture: Image) -> Floats:
    return np.asarray(np.ravel(np.array(cv2.meanStdDev(picture))) / 255, np.float32)
