"""Following the nearest face from frame to frame, and from one band to the other."""

from __future__ import annotations

import math

from edge.values import Box, Image

LOST_AFTER_S = 1.0
# Generous on purpose: attack evidence sticks to a track, so a waved photo must not shake it off.
MAX_JUMP = 1.5
MAX_GROWTH = 2.0
# In frame heights. Allows for parallax and for lenses that differ, without any calibration.
MAX_BAND_OFFSET = 0.3


def place_of(box: Box, image: Image) -> Box:
    """The box in frame heights from the centre, where cameras of any resolution agree."""
    height, width = image.shape[:2]
    left, top = box.left - width / 2, box.top - height / 2
    return Box(left / height, top / height, box.width / height, box.height / height)


def same_place_in_both_bands(visible: Box, nir: Box) -> bool:
    return _is_close(visible, nir, MAX_BAND_OFFSET)


class Tracker:
    def __init__(self) -> None:
        self._track = 0
        self._place: Box | None = None
        self._seen_s = 0.0

    def follow(self, place: Box | None, now_s: float) -> int | None:
        """The number of the track in progress, if there is one."""
        last = self._place if now_s - self._seen_s <= LOST_AFTER_S else None
        if place is None:
            return self._track if last else None
        if last is None or not _is_close(last, place, MAX_JUMP * max(last.size, place.size)):
            self._track += 1
        self._place, self._seen_s = place, now_s
        return self._track


def _is_close(first: Box, second: Box, distance: float) -> bool:
    alike = max(first.size, second.size) <= MAX_GROWTH * min(first.size, second.size)
    return alike and math.dist(first.centre, second.centre) <= distance
