"""Purging what `[privacy]` says has outlived its time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, timezone
from functools import partial
from typing import TypeVar

from edge.config import Config
from edge.errors import InputError
from edge.operations import clock, latches, retention_clock
from edge.operations.audit import audit
from edge.operations.fleet.place import is_operator
from edge.operations.people import ROWS_A_STEP, erase_in_steps, short_turn
from edge.store import retention
from edge.store.database import Database, open_database, transaction
from edge.store.retention import Limits
from edge.store.wipe import wipe
from edge.values import Person

_NO_CLOCK = (
    "Nothing is purged, since nothing vouches for the time. Connect NTP, or check the time and "
    "run `nightgate clock trust`."
)
_RESTORED = "Nothing is purged until the restore is accepted: `nightgate restore --accept`."
_LEAPT = (
    "The clock leapt ahead or the power was off for long, so purging is late by up to {} days. "
    "If the clock is right, run `nightgate privacy purge --accept-clock`."
)

Rows = TypeVar("Rows", list[str], range)


@dataclass(frozen=True)
class Purge:
    people: dict[Person, str] = field(default_factory=dict)
    """With why each goes."""
    events: int = 0
    late: str | None = None
    """Why less goes than the rules ask, and the fix."""


def preview(config: Config, accept_clock: bool = False) -> Purge:
    with open_database(config.terminal.state) as database:
        moment, late = _moment(database, config, accept_clock)
        if moment is None:
            return Purge(late=late)
        limits = _limits(config, moment)
        events = sum(retention.count_events(database, each) for each in _old(database, limits))
        return Purge(retention.people_due(database, limits), events, late)


def purge_now(config: Config, accept_clock: bool = False) -> Purge:
    """Also clears any traces that an interrupted erasure left."""
    with open_database(config.terminal.state) as database:
        done = purge(database, config, accept_clock)
        wipe(database, "What was due is")
    return done


def purge(
    database: Database,
    config: Config,
    accept_clock: bool = False,
    pause: Callable[[], None] = lambda: None,
) -> Purge:
    """In short transactions, with a `pause` between them. Call `wipe` afterwards."""
    with transaction(database):
        moment, late = _moment(database, config, accept_clock)
        if moment is None:
            if accept_clock:
                raise InputError(late)
            return Purge(late=late)
        retention_clock.save(database, moment)
        if accept_clock:
            retention.restart_counts(database, later_than=_now())
            audit(database, config, "retention_clock_accepted")
    limits, done = _limits(config, moment), Purge(late=late)
    for ids in _in_steps(retention.uncounted(database)):
        pause()
        with short_turn(database):
            retention.count_from(database, ids, _now())
    for person, why in retention.people_due(database, limits).items():
        pause()
        still_due = partial(retention.is_due, database, limits, person)
        if erase_in_steps(database, config, person, why, still_due):
            done.people[person] = why
    return replace(done, events=_purge_events(database, config, limits, pause))


def has_rules(database: Database, config: Config) -> bool:
    days = (config.privacy.events_days, config.privacy.unseen_days, config.privacy.expired_days)
    return any(each is not None for each in days) or retention.any_consent_ends(database)


def unseen_days(config: Config) -> int | None:
    """A fleet's operator sees no visits: its people go to its terminals."""
    return None if is_operator(config) else config.privacy.unseen_days


def _purge_events(
    database: Database, config: Config, limits: Limits, pause: Callable[[], None]
) -> int:
    removed = 0
    try:
        for numbers in _old(database, limits):
            pause()
            with short_turn(database):
                removed += retention.remove_events(database, numbers)
    finally:
        if removed:
            with transaction(database):
                audit(database, config, "events_purged", count=removed)
    return removed


def _moment(
    database: Database, config: Config, accept_clock: bool
) -> tuple[datetime | None, str | None]:
    """The time to purge by, if any, and why it is not the clock's."""
    if clock.trusted_by(database, config) is None:
        return None, _NO_CLOCK
    if "restored" in latches.in_force(database):
        return None, _RESTORED
    now = clock.utc_now()
    moment = now if accept_clock else retention_clock.read(database, now)
    return moment, None if moment == now else _LEAPT.format((now - moment).days + 1)


def _limits(config: Config, moment: datetime) -> Limits:
    """People's dates are local, and stored times are in UTC."""
    rules, today = config.privacy, moment.astimezone(config.clock.time_zone).date()
    utc_day = moment.astimezone(timezone.utc).date()
    return Limits(
        today=today.isoformat(),
        expired=_before(today, rules.expired_days),
        unseen=_before(utc_day, unseen_days(config)),
        events=_before(utc_day, rules.events_days),
    )


def _before(day: date, days: int | None) -> str | None:
    return None if days is None else (day - timedelta(days=days)).isoformat()


def _old(database: Database, limits: Limits) -> Iterator[range]:
    if limits.events:
        yield from _in_steps(retention.old_events(database, limits.events, _now()))


def _in_steps(rows: Rows) -> Iterator[Rows]:
    return (rows[start : start + ROWS_A_STEP] for start in range(0, len(rows), ROWS_A_STEP))


def _now() -> str:
    return clock.utc_now().isoformat(timespec="milliseconds")
