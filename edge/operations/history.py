"""Searching and exporting the event log, and noting in it what changes nothing in the store."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone
from typing import get_args

from typing_extensions import Unpack

from edge.config import Config
from edge.errors import InputError, StoreError
from edge.operations.audit import audit
from edge.operations.clock import local_now
from edge.operations.dates import read_date
from edge.operations.people import find_one
from edge.operations.spreadsheet import BYTE_ORDER_MARK, csv_row
from edge.store import search
from edge.store.database import Database, open_database
from edge.store.details import Details
from edge.store.events import Event, EventType

MAX_PAGE = 1000
# Few enough to fit between two frames.
READ_AT_ONCE = 400
TYPES: tuple[str, ...] = get_args(EventType)
DECISIONS = ("granted", "denied")
_FIRST_COLUMNS = ["time", "local_time", "type", "decision", "reason", "person", "person_id"]
COLUMNS = tuple(dict.fromkeys([*_FIRST_COLUMNS, *Details.__annotations__, "id"]))

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}


@dataclass(frozen=True)
class Search:
    """As typed. What is None or blank does not filter."""

    since: str | None = None
    """A date, a date and time, `today`, `yesterday`, or how long ago: `90m`, `24h`, `7d`."""
    until: str | None = None
    """Likewise. A date includes that whole day."""
    person: str | None = None
    type: str | None = None
    reason: str | None = None
    decision: str | None = None


EVERYTHING = Search()


@dataclass(frozen=True)
class Page:
    events: list[Event]
    """Newest first."""
    older: int | None
    """The next page's `before`, if there is one."""


def search_events(
    config: Config, wanted: Search = EVERYTHING, before: int | None = None, limit: int = 50
) -> Page:
    if not 0 < limit <= MAX_PAGE or not 0 <= (before or 0) <= search.END:
        raise InputError(f"A page holds 1 to {MAX_PAGE} events, and follows on from another.")
    with open_database(config.terminal.state) as database:
        query, high = _query(database, config, wanted), (before or search.END) - 1
        found = search.find(database, query, limit + 1, high=high, newest_first=True)
    older = list(found)[limit - 1] if len(found) > limit else None
    return Page(list(found.values())[:limit], older)


def read_events(
    config: Config, last: int | None = None, wanted: Search = EVERYTHING
) -> Iterator[Event]:
    """Oldest first, up to the newest at this moment. A bad search is refused at once.

    Nothing stays open between pages, so any thread may take the next event, however late.
    """
    with open_database(config.terminal.state) as database:
        query, high = _query(database, config, wanted), search.newest_number(database)
        low = 0 if last is None else _start_of_last(database, query, last, high)
    return _pages(config, query, low, high)


def export_events(
    config: Config, last: int | None = None, wanted: Search = EVERYTHING
) -> Iterator[Event]:
    """As `read_events`, and logged."""
    found = read_events(config, last, wanted)
    note(config, "events_exported")
    return found


def note(config: Config, action: str, **details: Unpack[Details]) -> None:
    """An audit event for what must work even on a full or read-only disk."""
    with suppress(StoreError), open_database(config.terminal.state) as database:
        audit(database, config, action, **details)


def csv_lines(config: Config, events: Iterable[Event]) -> Iterator[str]:
    """For a spreadsheet, with the byte-order mark and the header first."""
    zone = config.clock.time_zone
    yield BYTE_ORDER_MARK + csv_row(COLUMNS)
    for event in events:
        local = datetime.fromisoformat(event.time).astimezone(zone)
        cells = event.to_dict() | {"local_time": local.isoformat(" ")[:19]}
        cells["modes"] = " ".join(event.details.get("modes", []))
        yield csv_row(map(cells.get, COLUMNS))


def known_reasons(config: Config) -> list[str]:
    with open_database(config.terminal.state) as database:
        return search.reasons(database)


def _pages(config: Config, query: search.Query, low: int, high: int) -> Iterator[Event]:
    while low <= high:
        with open_database(config.terminal.state) as database:
            page = search.find(database, query, READ_AT_ONCE, low, high)
        yield from page.values()
        low = max(page, default=high) + 1


def _start_of_last(database: Database, query: search.Query, count: int, high: int) -> int:
    while count > 0:
        page = search.find(database, query, min(count, MAX_PAGE), high=high, newest_first=True)
        if not page:
            break
        count, high = count - len(page), min(page) - 1
    return high + 1


def _query(database: Database, config: Config, wanted: Search) -> search.Query:
    typed = {name: (text or "").strip() for name, text in vars(wanted).items()}
    since = _moment(config, typed["since"], is_end=False) if typed["since"] else None
    before = _moment(config, typed["until"], is_end=True) if typed["until"] else None
    if since and before and since >= before:
        raise InputError(f"{wanted.since} is not before {wanted.until}. Swap the two.")
    reason = re.sub(r"[\s-]+", "_", typed["reason"].lower())
    if not re.fullmatch(r"\w{0,100}", reason, re.ASCII):
        raise InputError(f"{wanted.reason!r} is no reason. Give one such as unknown_person.")
    return search.Query(
        since,
        before,
        _one_of(TYPES, typed["type"]),
        reason or None,
        _one_of(DECISIONS, typed["decision"]),
        find_one(database, config, typed["person"]).id if typed["person"] else None,
    )


def _one_of(choices: tuple[str, ...], typed: str) -> str | None:
    if typed and typed.lower() not in choices:
        raise InputError(f"{typed!r} is not one of {', '.join(choices)}.")
    return typed.lower() or None


def _moment(config: Config, typed: str, is_end: bool) -> str:
    """As events store it."""
    try:
        moment = _read_moment(config, typed, is_end)
        if moment.tzinfo is None:
            # Of an hour that comes twice, a search covers both.
            moment = moment.replace(tzinfo=config.clock.time_zone, fold=is_end)
        return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds")
    except (InputError, ValueError, OverflowError) as error:
        raise InputError(
            f"{typed!r} is not a clear time. Write it as 2027-12-25, 2027-12-25 21:30, today, "
            "yesterday, or how long ago: 90m, 24h, 7d."
        ) from error


def _read_moment(config: Config, typed: str, is_end: bool) -> datetime:
    if ago := re.fullmatch(r"([0-9]+) ?([mhdw])", typed):
        span = timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        return local_now(config).astimezone(timezone.utc) - span
    if ":" in typed:
        with suppress(ValueError):
            return datetime.fromisoformat(typed.upper().replace("Z", "+00:00"))
        day, _, hour = typed.rpartition(" ")
        return datetime.combine(read_date(day), time.fromisoformat(hour.zfill(5)))
    if typed.lower() in _DAYS_AGO:
        date = local_now(config).date() - timedelta(days=_DAYS_AGO[typed.lower()])
    else:
        date = read_date(typed)
    return datetime.combine(date + timedelta(days=is_end), time())
