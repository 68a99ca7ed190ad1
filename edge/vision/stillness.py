"""Telling that an empty scene is still empty, for far less than a search for faces costs."""

from __future__ import annotations

import cv2

from edge.values import Image, Pair

# A face near enough to decide on fills several of these cells, and noise averages out in one.
CELLS, SAMPLES_A_CELL = (20, 15), 6
# In grey levels.
LEAST_CHANGE = 4
# Whatever the cells show, so that nobody can be overlooked for longer.
LOOK_EVERY_S = 1.0


class Stillness:
    def __init__(self) -> None:
        self._empty: list[Image] | None = None
        self._looked_s = 0.0

    def is_still(self, pair: Pair) -> bool:
        """Whether each band is as it was when a search last found no face."""
        if self._empty is None or not 0 <= pair.time_s - self._looked_s < LOOK_EVERY_S:
            return False
        now = _cells(pair)
        changes = (cv2.norm(*both, cv2.NORM_INF) for both in zip(now, self._empty, strict=False))
        return len(now) == len(self._empty) and max(changes) < LEAST_CHANGE

    def note(self, pair: Pair, is_empty: bool) -> None:
        self._empty, self._looked_s = _cells(pair) if is_empty else None, pair.time_s


def _cells(pair: Pair) -> list[Image]:
    size = [count * SAMPLES_A_CELL for count in CELLS]
    samples = (
        cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in pair.images.values()
    )
    return [cv2.resize(each, CELLS, interpolation=cv2.INTER_AREA) for each in samples]
