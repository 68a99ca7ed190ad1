"""What the work loop shows to other threads."""

from __future__ import annotations

import statistics
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from edge.values import Band, Observation, Pair

KEPT_TIMES = 100
# So that work in the background still gets on, while a slow board judges frame after frame.
GIVE_WAY_S = 0.1


class Gauges:
    def __init__(self) -> None:
        self.started_s = time.monotonic()
        self.decisions = Counter[str]()
        self.frame_rates: Callable[[], dict[Band, float]] = dict
        self._times_s: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=KEPT_TIMES))
        self._idle, self._judged = threading.Event(), threading.Condition()
        self._view: tuple[Pair, Observation] | None = None
        self._idle.set()

    @contextmanager
    def judging(self) -> Iterator[None]:
        self._idle.clear()
        try:
            yield
        finally:
            self._idle.set()

    def give_way(self) -> None:
        self._idle.wait(GIVE_WAY_S)

    def note(self, pair: Pair, seen: Observation) -> None:
        with self._judged:
            for stage, seconds in seen.took_s.items():
                self._times_s[stage].append(seconds)
            self._view = pair, seen
            self._judged.notify_all()

    def next_view(self, timeout_s: float) -> tuple[Pair, Observation] | None:
        with self._judged:
            return self._view if self._judged.wait(timeout_s) else None

    def stage_ms(self) -> dict[str, float]:
        with self._judged:
            times_s = self._times_s.items()
            return {stage: round(1000 * statistics.median(each), 2) for stage, each in times_s}
