"""Asking someone who waits too far away to come closer."""

from __future__ import annotations

import math

from edge.values import Observation, Reason

# Longer than it takes to walk past, or up to the terminal.
WAITED_S = 2.0
AGAIN_AFTER_S = 10.0


class Beckoner:
    """Once for each track, and never so often that a busy street fills the log."""

    def __init__(self) -> None:
        self._track: int | None = None
        self._far_since_s: float | None = None
        self._beckoned_s = -math.inf

    def is_due(self, track: int | None, seen: Observation, now_s: float) -> bool:
        if track != self._track:
            self._track, self._far_since_s = track, now_s
        if seen.reason not in (Reason.TOO_FAR, Reason.NO_FACE):
            self._far_since_s = None
        if seen.reason is not Reason.TOO_FAR or self._far_since_s is None:
            return False
        if now_s < max(self._far_since_s + WAITED_S, self._beckoned_s + AGAIN_AFTER_S):
            return False
        self._far_since_s, self._beckoned_s = None, now_s
        return True
