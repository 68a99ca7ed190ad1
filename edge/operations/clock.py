"""Whether the time can be believed. A board with no battery boots with an old, likely date."""

from __future__ import annotations

import ctypes
import json
import sqlite3
import time
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from edge.config import Config
from edge.store import settings
from edge.store.database import Database

Source = Literal["ntp", "battery", "always", "operator"]

# No clock that is right shows a time before this release.
EARLIEST = datetime(2026, 1, 1, tzinfo=timezone.utc)
MAX_STEP_S = 120
TIMESYNCD_FLAG = Path("/run/systemd/timesync/synchronized")
BATTERY_CLOCKS = Path("/sys/class/rtc")
_TIME_ERROR = 5
_TIMEX_BYTES = 512
# Once: each loading makes a class, which stays until a full collection.
_LIBC = ctypes.CDLL(None)


def utc_now() -> datetime:
    return datetime.now(timezone.utc)


def local_now(config: Config) -> datetime:
    return utc_now().astimezone(config.clock.time_zone)


def trusted_by(database: Database, config: Config) -> Source | None:
    """Never waits."""
    if utc_now() < EARLIEST:
        return None
    for source in config.clock.trust:
        if source == "always" or (_is_synchronised() if source == "ntp" else _battery_agrees()):
            return source
    word = json.loads(settings.read(database, "clock_word") or "null")
    here = word and word["boot"] == boot_id() and abs(word["at"] - _booted_at()) < MAX_STEP_S
    return word["source"] if here and word["source"] in ("operator", *config.clock.trust) else None


def vouch(database: Database, source: Source | None) -> None:
    """It holds until the next boot, or until the clock is set."""
    word = {"source": source, "boot": boot_id(), "at": _booted_at()}
    settings.write(database, "clock_word", source and json.dumps(word))


def remember_ntp(database: Database) -> None:
    """The kernel forgets within hours of losing the network, though the time stays good."""
    with suppress(sqlite3.Error):
        vouch(database, "ntp")


def _is_synchronised() -> bool:
    if TIMESYNCD_FLAG.exists():
        return True
    # With every field zero this only reads the kernel's flag, which any NTP daemon sets.
    state = _LIBC.adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))
    return bool(0 <= state < _TIME_ERROR)


def _battery_agrees() -> bool:
    """One whose battery is flat starts again from 1970, while the system takes a saved date."""
    for path in BATTERY_CLOCKS.glob("*/since_epoch"):
        with suppress(OSError):
            if abs(int(path.read_text()) - utc_now().timestamp()) < MAX_STEP_S:
                return True
    return False


def boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text()


def _booted_at() -> float:
    return utc_now().timestamp() - time.clock_gettime(time.CLOCK_BOOTTIME)
