"""A day of the terminal's health, in memory."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from edge.operations.status import Status

EVERY_S = 30
KEPT = 24 * 3600 // EVERY_S


class Sample(NamedTuple):
    """What could not be read is NaN."""

    time_s: float
    vis_fps: float
    nir_fps: float
    judging_ms: float
    temperature_c: float
    disk_free_mb: float
    backlog: float
    granted: float
    denied: float

    @classmethod
    def of(cls, time_s: float, status: Status) -> Sample:
        granted = status.decisions.get("match", 0)
        values = (
            status.frame_rates.get("vis"),
            status.frame_rates.get("nir"),
            sum(status.stage_ms.values()) or None,
            status.temperature_c,
            status.disk_free_mb,
            status.backlog,
            granted,
            sum(status.decisions.values()) - granted,
        )
        return cls(time_s, *(math.nan if value is None else value for value in values))


class History:
    def __init__(self) -> None:
        self.samples: deque[Sample] = deque(maxlen=KEPT)

    def is_due(self, now_s: float) -> bool:
        return not self.samples or now_s - self.samples[-1].time_s >= EVERY_S

    def add(self, now_s: float, status: Status) -> None:
        self.samples.append(Sample.of(now_s, status))
