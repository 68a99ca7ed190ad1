"""Dates as people type them."""

from __future__ import annotations

from datetime import date

from edge.errors import InputError


def read_date(typed: str) -> date:
    try:
        return date.fromisoformat(typed.strip())
    except ValueError as error:
        raise InputError(f"{typed!r} is not a date. Write it as 2027-12-25.") from error
