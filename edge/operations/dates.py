"""Dates as people type them, and as spreadsheets save them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from edge.errors import InputError

Order = Literal["day-first", "month-first", "year-first"]

MAX_LENGTH = 60
# Day 0 of a spreadsheet's serial numbers. Five digits reach from 1927 to 2173.
_EPOCH = date(1899, 12, 30)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_TIME = re.compile(r",?[ t]+(\d?\d:\d\d)(:\d\d([.,]\d+)?)? ?([ap]m)?(z|[+-]\d\d:?\d\d)?$")
_NUMBERS = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})\.?")
_DAY_EDGES = {("0:00", None), ("00:00", None), ("23:59", None), ("12:00", "am"), ("11:59", "pm")}


class AmbiguousDateError(InputError):
    """Its numbers could be in more than one order."""


def read_date(typed: str, order: Order | None = None, any_time: bool = False) -> date:
    """`order` settles 01/02/2027. A time inside the day is refused, unless `any_time`."""
    text, time = _split(typed)
    if time and not any_time and time.group(1, 4) not in _DAY_EDGES:
        raise InputError(f"{typed!r} has a time, but only whole days count. Write the day alone.")
    if not (readings := _readings(text)):
        raise InputError(f"{typed!r} is not a date. Write it as 2027-12-25.")
    if order in readings:
        return readings[order]
    if not order and "." in text and "day-first" in readings:
        # No spreadsheet saves the month first with dots.
        readings.pop("month-first", None)
    first, *others = sorted(set(readings.values()))
    if others:
        raise AmbiguousDateError(f"{typed!r} may be {first} or {others[0]}. Write one of those.")
    if order and None not in readings:
        raise InputError(f"{typed!r} is not a {order} date. Write it as 2027-12-25.")
    # 31/02/27 is more likely a slip than 27 February 2031.
    if list(readings) == ["year-first"]:
        raise AmbiguousDateError(f"{typed!r} is a date only if the year is first. Write {first}.")
    return first


def order_of(typed: Iterable[str]) -> Order | None:
    """The order that some of a file's dates show, as 31/01/2027 does, and none contradicts."""
    texts = {_split(each)[0] for each in typed}
    found = {text: set(_readings(text)) - {None} for text in texts}
    # 25/12/2027 says nothing of 27-01-31.
    short = [orders for text, orders in found.items() if orders and not re.search(r"\d{4}", text)]
    if short and all("year-first" in orders for orders in short):
        return None
    shown = {order for orders in found.values() if len(orders) == 1 for order in orders}
    return shown.pop() if len(shown) == 1 and shown != {"year-first"} else None


def _split(typed: str) -> tuple[str, re.Match[str] | None]:
    text = _WEEKDAY.sub("", unicodedata.normalize("NFKC", typed).strip().lower()[:MAX_LENGTH])
    time = _TIME.search(text)
    return text[: time.start()] if time else text, time


def _readings(text: str) -> dict[Order | None, date]:
    """Under None, if the spelling leaves no choice of order."""
    parts: dict[Order | None, tuple[str, ...]] = {}
    if re.fullmatch(r"\d{5}(\.0+)?", text):
        return {None: _EPOCH + timedelta(float(text))}
    if found := _NUMBERS.fullmatch(text):
        first, _, second, year = found.groups()
        parts = {"day-first": (year, second, first), "month-first": (year, first, second)}
        if len(first) == len(year):
            parts["year-first"] = (first, second, year)
    elif found := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text) or re.fullmatch(
        r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?", text
    ):
        parts = {None: found.groups()}
    elif named := _with_month_name(text):
        parts = {None: named}
    return {order: day for order, each in parts.items() if (day := _date(*each))}


def _with_month_name(text: str) -> tuple[str, str, str] | None:
    day, month, year = r"(?P<d>\d\d?)(st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})", r"(?P<y>\d\d|\d{4})"
    for parts in ((day, month, year), (month, day, year), (r"(?P<y>\d{4})", month, day)):
        if found := re.fullmatch("[-/., ]+".join(parts), text):
            for number, name in enumerate(_MONTHS.split(), 1):
                if name.startswith(found["m"]):
                    return found["y"], str(number), found["d"]
    return None


def _date(year: str, month: str, day: str) -> date | None:
    # As spreadsheets read two digits.
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
