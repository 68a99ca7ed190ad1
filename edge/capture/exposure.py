"""Exposure metered on the face. Tested on a simulated camera only.

A camera exposes for the whole scene: against the sky a face is black, and under the illuminator
at night it is burnt out.
"""

from __future__ import annotations

import math

from edge.values import Band, Box, Image
from edge.vision.light import is_day

# Wide, so that a face of any shade that can be judged as it is changes nothing.
DARKEST, TARGET, BRIGHTEST = 55.0, 120.0, 205.0
BURNT = 240.0
# Grey levels are not linear in light. Less than the usual 2.2, because a change takes some frames.
STOPS_A_DOUBLING = 1.6
MAX_STEP, LEAST, MOST = 1.5, -4.0, 2.0
STEP_EVERY_S = 0.4
MIDDLE = Box(-0.3, -0.3, 0.6, 0.6)


class Exposure:
    def __init__(self, band: Band) -> None:
        self.stops = 0.0
        self._band, self._next_s = band, 0.0

    def see(self, image: Image, face: Box | None, now_s: float) -> None:
        if now_s < self._next_s:
            return
        before = self.stops
        if face is None:
            self.stops = self._with_no_face(image) if self._band == "nir" else 0.0
        # At night a brightened colour frame would pass for day, and be too poor to judge.
        elif self._band == "nir" or is_day(image):
            level = _level(image, face)
            if not DARKEST <= level <= BRIGHTEST:
                self.stops = min(self._towards_target(level), MOST)
        if self.stops != before:
            self._next_s = now_s + STEP_EVERY_S

    def _with_no_face(self, image: Image) -> float:
        """No face can be found in a patch that is burnt out, so the middle is darkened first."""
        level = _level(image, MIDDLE)
        is_off = level >= BURNT or level < TARGET
        return min(self._towards_target(level) if is_off else self.stops, 0.0)

    def _towards_target(self, level: float) -> float:
        step = STOPS_A_DOUBLING * math.log2(TARGET / max(level, 1.0))
        return max(self.stops + max(-MAX_STEP, min(step, MAX_STEP)), LEAST)


def _level(image: Image, place: Box) -> float:
    """Of the box's middle half, which is still on the face in the other camera's view."""
    height, width = image.shape[:2]
    x, y = place.centre[0] * height + width / 2, place.centre[1] * height + height / 2
    reach = place.size * height / 4
    top, bottom, left, right = (
        max(0, int(n)) for n in (y - reach, y + reach, x - reach, x + reach)
    )
    patch = image[top:bottom:4, left:right:4]
    return float(patch.mean()) if patch.size else TARGET
