"""The board's own health, as Linux shows it. Untested on a real Raspberry Pi or Jetson."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

SYS = Path("/sys")
# Of the Raspberry Pi firmware's flags, those that tell of now and not of the past.
_THROTTLED_NOW = 0xF


def temperature_c() -> float | None:
    """Of the hottest sensor."""
    return max((each / 1000 for each in _numbers("class/thermal/thermal_zone*/temp")), default=None)


def is_throttled() -> bool | None:
    flags = _numbers("devices/platform/*/*firmware/get_throttled", 16)
    slowed = [
        number
        for kind in SYS.glob("class/thermal/cooling_device*/type")
        if kind.read_text().startswith("cpufreq")
        for number in _numbers(str(kind.with_name("cur_state").relative_to(SYS)))
    ]
    signs = [each & _THROTTLED_NOW for each in flags] + slowed
    return any(signs) if signs else None


def _numbers(pattern: str, base: int = 10) -> list[int]:
    found = []
    for path in SYS.glob(pattern):
        # A Jetson lists sensors of parts that are switched off, and reading those fails.
        with suppress(OSError, ValueError, TypeError):
            found.append(int(path.read_text(), base))
    return found
