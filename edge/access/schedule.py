"""Weekly hours, as people write them: `Mon-Fri 08:00-18:00, Sat 09:00-13:00`."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

ALWAYS = "always"
MAX_LENGTH = 1000
HOLIDAY = 7
DAY_MINUTES = 24 * 60

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holidays")
_SETS = {"daily": range(8), "weekdays": range(5), "weekends": (5, 6), "weekend": (5, 6)}
_DASH = r"\s*(?:[-\u2010-\u2015]|to\b)\s*"
_TIME = r"[0-9]{1,2}[:.][0-9]{2}"
_PART = re.compile(
    rf"(?P<start>{_TIME}){_DASH}(?P<end>{_TIME})(?![^\s,;])"
    rf"|(?P<first>[a-z]+)(?:{_DASH}(?P<last>[a-z]+))?:?|[^\s,;]+"
)
_HOW = 'Write hours on the 24-hour clock, as in "Mon-Fri 08:00-18:00, Sat 22:00-06:00", or "always"'


@dataclass(frozen=True)
class Window:
    """It belongs to the day on which it starts, and may run past midnight."""

    days: frozenset[int]
    start: int
    end: int
    """Both in minutes from that day's midnight."""


def is_open(hours: str, holidays: Container[date], now: datetime) -> bool:
    """By the wall clock: a skipped hour never comes, and a repeated one comes twice."""
    for days_ago in (0, 1):
        day = now.date() - timedelta(days_ago)
        kind = HOLIDAY if day in holidays else day.weekday()
        minute = days_ago * DAY_MINUTES + now.hour * 60 + now.minute
        if any(kind in each.days and each.start <= minute < each.end for each in windows(hours)):
            return True
    return False


@lru_cache(maxsize=1000)
def windows(hours: str) -> tuple[Window, ...]:
    """Raises ValueError, with the fix."""
    if len(hours) > MAX_LENGTH:
        raise ValueError(f"hours can be at most {MAX_LENGTH} characters long")
    found: list[Window] = []
    days, has_times = frozenset[int](), False
    for part in _PART.finditer(hours.lower()):
        if part["first"]:
            named = _days(part["first"], part["last"])
            days, has_times = named if has_times else days | named, False
        elif part["start"] and days:
            found.append(_window(days, part["start"], part["end"]))
            has_times = True
        else:
            raise ValueError(f"{part[0]!r} is not a day, or times that follow one. {_HOW}")
    if not has_times:
        raise ValueError(f"each day needs its times; a whole day is 00:00-24:00. {_HOW}")
    return tuple(found)


def nights(hours: str) -> list[str]:
    """Each window that runs past midnight, in words, for 08:30-05:30 may be a slip."""
    late = () if hours == ALWAYS else (each for each in windows(hours) if each.end > DAY_MINUTES)
    return [f"{_clock(each.start)} until {_clock(each.end)} the next day" for each in late]


def _clock(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def _days(first: str, last: str | None) -> frozenset[int]:
    if last is None:
        return frozenset(_SETS.get(first) or [_day(first, _NAMES)])
    start, end = _day(first, _NAMES[:7]), _day(last, _NAMES[:7])
    return frozenset((start + step) % 7 for step in range((end - start) % 7 + 1))


def _day(word: str, names: tuple[str, ...]) -> int:
    for number, name in enumerate(names):
        if len(word) > 1 and name.startswith(word):
            return number
    raise ValueError(f"{word!r} is not a day. {_HOW}")


def _window(days: frozenset[int], start: str, end: str) -> Window:
    first, last = _minutes(start), _minutes(end)
    if first in (last, DAY_MINUTES):
        raise ValueError(f"{start}-{end} is no time at all. A whole day is 00:00-24:00")
    # Whoever types 9:00-5:00 or 1:30-5:30 means the afternoon, and must not get the night.
    is_short = [len(time) < len("05:00") for time in (start, end)]
    if (is_short[1] and last < first) or (is_short[0] and 60 <= first < 7 * 60):
        raise ValueError(f"{start}-{end} could be by day or by night. {_HOW}")
    return Window(days, first, last if last > first else last + DAY_MINUTES)


def _minutes(time: str) -> int:
    hour, minute = int(time[:-3]), int(time[-2:])
    if minute > 59 or hour * 60 + minute > DAY_MINUTES:
        raise ValueError(f"{time} is not a time of day. {_HOW}")
    return hour * 60 + minute
