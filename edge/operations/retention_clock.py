"""The time by which things age. Even a trusted clock can leap ahead, and a purge is for good."""

from __future__ import annotations

import json
import time
from datetime import datetime, timedelta

from edge.operations import clock
from edge.store import settings
from edge.store.database import Database

# How far the clock may run ahead of the board's own count of seconds, from one reading to the next.
DRIFT = timedelta(hours=1)
# Nothing counts seconds while the power is off. This covers a long weekend.
POWER_OFF = timedelta(days=4)


def read(database: Database, now: datetime) -> datetime:
    """`now`, unless the clock has leapt: then only the time that surely passed has counted."""
    if not (stored := settings.read(database, "retention_clock")):
        return now
    mark, (boot, uptime_s) = json.loads(stored), _this_boot()
    is_same_boot = mark["boot"] == boot
    running = timedelta(seconds=uptime_s - mark["uptime_s"] * is_same_boot)
    reached = datetime.fromisoformat(mark["time"]) + running
    return now if now <= reached + (DRIFT if is_same_boot else POWER_OFF) else reached


def save(database: Database, moment: datetime) -> None:
    boot, uptime_s = _this_boot()
    mark = {"time": moment.isoformat(), "boot": boot, "uptime_s": uptime_s}
    settings.write(database, "retention_clock", json.dumps(mark))


def _this_boot() -> tuple[str, float]:
    return clock.boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME)
