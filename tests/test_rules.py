"""Hours, holidays and dates."""

from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.access.rules import Group, Rules, Terms, refusal
from edge.access.schedule import is_open, windows
from edge.config import Config
from edge.config.door import DoorConfig
from edge.errors import InputError
from edge.operations.admission import card_of
from edge.validation import revised
from edge.values import Reason
from firmware_bridge.board import Card

BERLIN = ZoneInfo("Europe/Berlin")


def at(text):
    """4 January 2027 is a Monday."""
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=BERLIN)


@pytest.mark.parametrize(
    ("hours", "first", "closed"),
    [
        ("Mon-Fri 08:00-18:00", "01-04 08:00", "01-04 18:00"),
        ("Fri 22:00-06:00", "01-08 22:00", "01-09 06:00"),
        ("Sun 23:30-00:30", "01-10 23:30", "01-11 00:30"),
        ("Sat 00:00-24:00", "01-09 00:00", "01-10 00:00"),
        ("Sat 20:00-00:00", "01-09 20:00", "01-10 00:00"),
        ("Fri-Mon 00:00-24:00", "01-08 00:00", "01-12 00:00"),
    ],
)
def test_both_edges_of_a_window(hours, first, closed):
    tick = timedelta(seconds=1)
    edges = [at(first) - tick, at(first), at(closed) - tick, at(closed)]
    assert [is_open(hours, (), moment) for moment in edges] == [False, True, True, False]


@pytest.mark.parametrize(
    ("day", "hours", "minutes"),
    [
        ("03-27", "Sat 22:00-06:00", 7 * 60),
        ("03-27", "Sun 02:00-03:00", 0),
        ("03-27", "Sun 02:30-04:00", 60),
        ("10-30", "Sat 22:00-06:00", 9 * 60),
        ("10-30", "Sun 02:00-03:00", 120),
        ("10-30", "Sun 08:00-09:00", 60),
    ],
)
def test_hours_follow_the_wall_clock_through_daylight_saving(day, hours, minutes):
    noon = at(f"{day} 12:00").astimezone(timezone.utc)
    moments = [(noon + timedelta(minutes=n)).astimezone(BERLIN) for n in range(24 * 60)]
    inside = [moment for moment in moments if is_open(hours, (), moment)]
    assert len(inside) == minutes
    assert not inside or f"{inside[-1] + timedelta(minutes=1):%H:%M}" == hours[-5:]


def test_a_holiday_replaces_its_weekday_but_not_the_night_before():
    hours, holidays = "Mon-Fri 08:00-18:00 22:00-02:00; holidays 10:00-11:00", {date(2027, 1, 5)}
    times = ["05 01:00", "05 09:00", "05 10:30", "05 23:00", "06 01:00", "06 09:00"]
    found = [is_open(hours, holidays, at(f"01-{each}")) for each in times]
    assert found == [True, False, True, False, False, True]
    assert is_open("daily 08:00-18:00", holidays, at("01-05 09:00"))


@pytest.mark.parametrize(
    "typed",
    [
        "monday to friday 8:00 to 18:00",
        "MON \u2013 FRI: 08.00 \u2013 18.00",
        "Mo,Tu,We,Th,Fr 08:00-18:00;",
        "weekdays 08:00-18:00",
        "Mon-Wed, Thurs, Fri 08:00-18:00",
    ],
)
def test_hours_as_people_write_them(typed):
    assert windows(typed) == windows("Mon-Fri 08:00-18:00")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Mon-Fri 9:00-5:00", "by day or by night"),
        ("Mon-Fri 9:00-12:00, 1:30-5:30", "by day or by night"),
        ("Mon-Fri 9-5", "24-hour clock"),
        ("Mon 09:00-05:00pm", "24-hour clock"),
        ("Mon 09:00-05:00 pm", "'pm' is not a day"),
        ("08:00-18:00", "times that follow one"),
        ("Mon 08:00-18:00, Sat", "each day needs its times"),
        ("", "each day needs its times"),
        ("Mon 08:00-08:00", "no time at all"),
        ("Mon 08:00-25:00", "not a time of day"),
        ("Mon-holidays 08:00-09:00", "not a day"),
        ("Mon 08:00-09:00 " * 100, "at most 1000"),
    ],
)
def test_unclear_hours_are_refused(typed, message):
    with pytest.raises(InputError, match=message):
        revised(Group(), {"hours": typed})


@given(st.lists(st.sampled_from([*"-, :;.9\u0663", "mon", "sun", "to", "08:00", "24:00", "0:30"])))
def test_any_text_is_refused_or_gives_windows_of_at_most_a_day(parts):
    with suppress(ValueError):
        found = windows("".join(parts))
        assert found
        assert all(each.days and 0 < each.end - each.start <= 1440 for each in found)


RULES = Rules(
    groups={
        "day": Group(hours="daily 08:00-18:00"),
        "any": Group(),
        "south": Group(terminals=("south-*",)),
    }
)
WEEK = {"valid_from": date(2027, 1, 4), "valid_until": date(2027, 1, 8)}


@pytest.mark.parametrize(
    ("terms", "now", "expected"),
    [
        ({}, None, None),
        ({"groups": ("day", "any")}, None, None),
        ({"groups": ("day",)}, None, Reason.CLOCK),
        ({"valid_until": date(2099, 1, 1)}, None, Reason.CLOCK),
        ({"suspended": True}, None, Reason.SUSPENDED),
        ({"groups": ("south",)}, "01-04 09:00", Reason.NOT_ALLOWED),
        ({"groups": ("forgotten",)}, "01-04 09:00", Reason.NOT_ALLOWED),
        ({"groups": ("day", "south")}, "01-04 19:00", Reason.OUTSIDE_HOURS),
        (WEEK, "01-03 23:59", Reason.NOT_YET_VALID),
        (WEEK, "01-04 00:00", None),
        (WEEK, "01-08 23:59", None),
        (WEEK, "01-09 00:00", Reason.EXPIRED),
    ],
)
def test_who_is_refused_and_why(terms, now, expected):
    assert refusal(Terms(**terms), RULES, "north-gate", now and at(now)) is expected


@pytest.mark.parametrize(
    ("typed", "bits", "expected"),
    [
        ("18:12345", 26, (18, 12345)),
        ("018, 00042", 26, (18, 42)),
        ("0:42", 26, (0, 42)),
        ("0012345", 26, (7, 12345)),
        ("1191993", 26, (18, 12345)),
        ("4660:22136", 34, (4660, 22136)),
        ("4660:22136", 26, None),
    ],
)
def test_card_numbers(typed, bits, expected):
    door = DoorConfig(driver="controller", port="port", wiegand=bits, facility=7)
    assert card_of(Config(door=door), Terms(card=typed)) == (expected and Card(*expected, bits))


@pytest.mark.parametrize("typed", ["18:65536", "4294967296", "1.2E+6", "-5", "x", "12,345"])
def test_what_is_no_card_number_is_refused(typed):
    with pytest.raises(InputError, match="18:12345"):
        revised(Terms(), {"card": typed})
