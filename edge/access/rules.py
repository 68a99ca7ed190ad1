"""Who may pass this door, and when."""

from __future__ import annotations

import re
from datetime import date, datetime
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from edge.access.schedule import ALWAYS, is_open, windows
from edge.validation import Strict
from edge.values import Reason

MAX_GROUPS, MAX_HOLIDAYS = 1000, 5000


def _hours(typed: str) -> str:
    hours = " ".join(typed.split())
    if hours.lower() == ALWAYS:
        return ALWAYS
    windows(hours)
    return hours


def _card(typed: str) -> str:
    """One spelling for each card, so that no two people can hold the same."""
    found = re.fullmatch(r"(?:([0-9]{1,5})\s*[:,/ -]\s*)?0*([0-9]{1,10})", typed.strip())
    facility, number = (found[1], int(found[2])) if found else (None, 2**32)
    # 12,345 may be one number.
    is_unclear = re.fullmatch(r"[1-9][0-9]{0,2}[, ][0-9]{3}", typed.strip())
    if is_unclear or number >= (2**16 if facility else 2**32) or int(facility or 0) >= 2**16:
        raise ValueError("should be a number, or a facility and a number as in 18:12345")
    if facility:
        return f"{int(facility)}:{number}"
    return str(number) if number < 2**16 else "{}:{}".format(*divmod(number, 2**16))


class Terms(Strict):
    """What one person's access is. By default: any door, at any time."""

    groups: tuple[str, ...] = Field(default=(), max_length=MAX_GROUPS)
    card: Annotated[str, AfterValidator(_card)] | None = None
    valid_from: date | None = None
    valid_until: date | None = None
    """The last day that counts."""
    suspended: bool = False
    extra_time: bool = False

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Terms:
        if self.valid_from and self.valid_until and self.valid_from > self.valid_until:
            raise ValueError(f"it would end on {self.valid_until}, before {self.valid_from}")
        return self


class Group(Strict):
    hours: Annotated[str, AfterValidator(_hours)] = ALWAYS
    terminals: tuple[Annotated[str, Field(pattern=r"^[A-Za-z0-9_*-]+$", max_length=64)], ...] = (
        "*",
    )

    def reaches(self, terminal: str) -> bool:
        return any(fnmatchcase(terminal.lower(), pattern.lower()) for pattern in self.terminals)


class Rules(Strict):
    groups: dict[str, Group] = Field(default={}, max_length=MAX_GROUPS)
    holidays: dict[date, str] = Field(default={}, max_length=MAX_HOLIDAYS)

    def hours_at(self, terminal: str, terms: Terms) -> list[str]:
        """Empty if the person has no access there. A group that is not known gives none."""
        if not terms.groups:
            return [ALWAYS]
        own = (self.groups[name] for name in terms.groups if name in self.groups)
        return [group.hours for group in own if group.reaches(terminal)]


def refusal(terms: Terms, rules: Rules, terminal: str, now: datetime | None) -> Reason | None:
    """`now` is the local time, or None if the clock is not trusted."""
    if terms.suspended:
        return Reason.SUSPENDED
    if not (hours := rules.hours_at(terminal, terms)):
        return Reason.NOT_ALLOWED
    if now is None:
        is_limited = terms.valid_from or terms.valid_until or ALWAYS not in hours
        return Reason.CLOCK if is_limited else None
    if now.date() < (terms.valid_from or date.min):
        return Reason.NOT_YET_VALID
    if now.date() > (terms.valid_until or date.max):
        return Reason.EXPIRED
    if ALWAYS in hours or any(is_open(each, rules.holidays, now) for each in hours):
        return None
    return Reason.OUTSIDE_HOURS
