"""Sorting the frames of a NIR camera whose illuminator fires on every other one."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

from edge.values import Frame

# A lit frame is this much brighter than its neighbours. By brightness, since parity can slip.
CONTRAST = 1.15
MIN_STEP = 4.0
MAX_GAP_S = 0.15
# How many frames a flash is remembered for, so that a dropped frame lets no unlit one through.
RHYTHM_FRAMES = 3


class Strobe:
    """A steady illuminator's frames pass through untouched."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Frame, float]] = deque(maxlen=3)
        self._since_flash = math.inf

    def sort(self, frame: Frame) -> Frame | None:
        """None for an unlit frame, which comes back attached to the next lit one."""
        if self._recent and frame.time_s - self._recent[-1][0].time_s > MAX_GAP_S:
            self._recent.clear()
        self._recent.append((frame, float(frame.image[::8, ::8].mean())))
        self._since_flash += 1
        if len(self._recent) < 3:
            return frame
        (_, first), (previous, middle), (_, last) = self._recent
        if _brighter(middle, max(first, last)):
            self._since_flash = 0
        in_rhythm = self._since_flash <= RHYTHM_FRAMES
        if in_rhythm and _brighter(max(first, middle), last):
            return None
        follows_unlit = _brighter(last if in_rhythm else min(first, last), middle)
        if follows_unlit and previous.image.shape == frame.image.shape:
            return replace(frame, unlit=previous.image)
        return frame


def _brighter(level: float, other: float) -> bool:
    return level >= max(other * CONTRAST, other + MIN_STEP)
