"""Correcting a USB camera's exposure. UVC has no compensation, so its time is taken over."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import cv2
import numpy as np

from edge.capture.colour import CLIPPED, cells
from edge.capture.exposure import BURNT
from edge.values import Floats, Frame

# V4L2's exposure modes. Webcams call their automatic one "aperture priority".
AUTO, MANUAL, APERTURE_PRIORITY = 0, 1, 3
UNITS_A_SECOND = 10_000
# A change shows some frames late.
LATE_FRAMES = 3
GAMMA = 2.2
# In stops. A burnt-out picture does not tell how far off it is.
MATCH_WITHIN, WHEN_BURNT = 0.5, -3.0
MATCH_S, RETRY_S = 1.2, 60.0


class UvcExposure:
    def __init__(self, capture: cv2.VideoCapture, read: Callable[[], Frame], fps: float) -> None:
        self._capture, self._read, self._longest = capture, read, UNITS_A_SECOND / fps
        self._own: float | None = None
        """While it is taken over: the time that gives the camera's own brightness."""
        self._retry_s = 0.0

    def correct(self, stops: float) -> None:
        if not stops:
            self.give_back()
        elif self._own is None and time.monotonic() >= self._retry_s and not self._take_over():
            self.give_back()
            self._retry_s = time.monotonic() + RETRY_S
        if self._own is not None:
            self._set(self._own * 2**stops)

    def give_back(self) -> None:
        own, self._own = self._own, None
        if own is not None:
            # It is the next first guess of a camera that tells only what was last set.
            self._set(own)
            self.make_automatic()

    def make_automatic(self) -> None:
        if not self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, APERTURE_PRIORITY):
            self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, AUTO)

    def _take_over(self) -> bool:
        """Many cameras do not tell the time that they chose, so it is found from the pictures."""
        # OpenCV gives -1 for a control that the camera lacks.
        if (guess := self._capture.get(cv2.CAP_PROP_EXPOSURE)) <= 0:
            return False
        deadline_s, wanted = time.monotonic() + MATCH_S, self._levels(skip=0)
        if not self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL):
            return False
        while True:
            self._own = self._set(guess)
            miss = _stops_between(self._levels(LATE_FRAMES), wanted)
            if abs(miss) <= MATCH_WITHIN or time.monotonic() >= deadline_s:
                return abs(miss) <= MATCH_WITHIN
            guess = self._own * 2**miss

    def _levels(self, skip: int) -> Floats:
        """Of two frames, since an emitter may fire on every other one."""
        frames = [self._read() for _ in range(skip + 2)][skip:]
        levels: Floats = np.max([cells(frame.image).mean(axis=1) for frame in frames], axis=0)
        return levels

    def _set(self, units: float) -> float:
        units = max(1, min(units, self._longest))
        self._capture.set(cv2.CAP_PROP_EXPOSURE, units)
        return units


def _stops_between(seen: Floats, wanted: Floats) -> float:
    if not (telling := wanted < CLIPPED).any():
        return 0.0
    level, goal = (max(float(levels[telling].mean()), 1.0) for levels in (seen, wanted))
    return WHEN_BURNT if level >= BURNT else GAMMA * math.log2(goal / level)
