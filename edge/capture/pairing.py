"""Pairing the bands by timestamp. The newest frames win, and none is used twice."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable

from edge.capture.strobe import Strobe
from edge.values import Band, Frame, Pair

# Two free-running cameras at the slowest allowed rate, 8 a second, are at most 63 ms apart.
MAX_SKEW_S = 0.07
KEPT_FRAMES = 4


class Pairer:
    def __init__(self, bands: Iterable[Band]) -> None:
        self._waiting: dict[Band, deque[Frame]] = {
            band: deque(maxlen=KEPT_FRAMES) for band in bands
        }
        self._strobe = Strobe()

    def add(self, band: Band, frame: Frame) -> None:
        if lit := self._strobe.sort(frame) if band == "nir" else frame:
            self._waiting[band].append(lit)

    def forget(self, band: Band) -> None:
        self._waiting[band].clear()

    def take(self) -> Pair | None:
        """Has a frame from every band or is None: a missing camera never means one band less."""
        choices = itertools.product(*self._waiting.values())
        in_step = [frames for frames in choices if _skew_s(frames) <= MAX_SKEW_S]
        if not in_step:
            return None
        best = max(in_step, key=lambda frames: (_time_s(frames), -_skew_s(frames)))
        chosen = dict(zip(self._waiting, best, strict=True))
        for band, waiting in self._waiting.items():
            while waiting and waiting[0].time_s <= chosen[band].time_s:
                waiting.popleft()
        unlit = chosen["nir"].unlit if "nir" in chosen else None
        return Pair({band: frame.image for band, frame in chosen.items()}, _time_s(best), unlit)


def _time_s(frames: tuple[Frame, ...]) -> float:
    return min(frame.time_s for frame in frames)


def _skew_s(frames: tuple[Frame, ...]) -> float:
    return max(frame.time_s for frame in frames) - _time_s(frames)
