"""Mining matched patches from NIR and visible faces that were not taken at the same moment.

After Lezama, Qiu and Sapiro: a window of the NIR face is fitted to the visible face's luminance
by an affine map, and its middle is kept if the two then correlate, in brightness and in edges.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from edge.values import Floats, Image
from edge.vision.align import SIZE

PATCH, MARGIN = 40, 8
# Patches start on the grid of the network's coarsest layer.
GRID = 4
# The paper's rule: each correlation passes the first, and their sum the second.
LEAST_CORRELATION, LEAST_SUM = 0.4, 1.0
MAX_STRETCH = 0.25

_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 2e-3)


@dataclass(frozen=True)
class Patch:
    pixels: Image
    """The NIR patch, moved onto the visible one; and that one."""
    corner: tuple[int, int]
    """Its top and left in the visible face."""


def mine(nir: Image, luminance: Image, windows: int, rng: np.random.Generator) -> Iterator[Patch]:
    """Tries so many places on two aligned, one-channel faces of one person."""
    grey = _padded(nir)
    nir_detail, visible_detail = _detail(grey), _detail(_padded(luminance))
    for top, left in (rng.integers((SIZE - PATCH) // GRID + 1, size=(windows, 2)) * GRID).tolist():
        window = np.s_[top : top + PATCH + 2 * MARGIN, left : left + PATCH + 2 * MARGIN]
        fit = _fit(visible_detail[window], nir_detail[window])
        if fit is None:
            continue
        fit[:, 2] += fit[:, :2] @ (MARGIN, MARGIN) + (left, top)
        # Lanczos, or the network would learn to undo the blur of interpolation.
        flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        moved = cv2.warpAffine(grey, fit, (PATCH,) * 2, None, flags, cv2.BORDER_REPLICATE)
        visible = luminance[top : top + PATCH, left : left + PATCH]
        if _alike(moved, visible):
            yield Patch(np.stack([moved, visible]), (top, left))


def _padded(face: Image) -> Image:
    return cv2.copyMakeBorder(face, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)


def _detail(face: Image) -> Floats:
    """Without the lighting, which differs between the bands and would pull the fit."""
    picture = face.astype(np.float32)
    return np.asarray(picture - cv2.GaussianBlur(picture, (0, 0), 5))


def _fit(fixed: Floats, moving: Floats) -> Floats | None:
    try:
        start = np.eye(2, 3, dtype=np.float32)
        _, fit = cv2.findTransformECC(fixed, moving, start, cv2.MOTION_AFFINE, _STOP)
    except cv2.error:  # It does not converge on windows that have nothing in common.
        return None
    return fit if np.abs(fit[:, :2] - np.eye(2)).max() <= MAX_STRETCH else None


def _alike(first: Image, second: Image) -> bool:
    found = _correlation(first, second), _correlation(_edges(first), _edges(second))
    return min(found) >= LEAST_CORRELATION and sum(found) >= LEAST_SUM


def _edges(patch: Image) -> Floats:
    return cv2.magnitude(cv2.Sobel(patch, cv2.CV_32F, 1, 0), cv2.Sobel(patch, cv2.CV_32F, 0, 1))


def _correlation(first: Floats, second: Floats) -> float:
    a, b = (np.ravel(each - each.mean()) for each in (first, second))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))
