"""The event log: its cap, its search and its export."""

import csv
import io
import json
import random
from datetime import datetime, timedelta, timezone

import pytest
from support.site import json_lines

from edge.errors import InputError
from edge.operations import clock, history
from edge.operations.history import Search, read_events, search_events
from edge.operations.people import remove_person
from edge.store import events, outbox, people, search
from edge.store.database import open_database, transaction
from edge.store.events import Event

KINDS = [
    ("access", {"reason": "match", "decision": "granted", "mode": "vis"}),
    ("access", {"reason": "unknown_person", "decision": "denied", "mode": "vis"}),
    ("fault", {"reason": "relay"}),
    ("recovery", {"reason": "relay"}),
]


def log(site, made, to_send=False):
    with open_database(site.state) as database, transaction(database):
        for event in made:
            events.append(database, event, to_send)


def add(site, name):
    with open_database(site.state) as database:
        return people.add(database, name)


def at(time, person=None, kind=0):
    return Event(*KINDS[kind], person, time=f"{time}:00.000+00:00")


def numbered(count):
    return [Event("audit", {"reason": str(number)}) for number in range(count)]


def pages(site, wanted, limit):
    found, before = [], None
    while True:
        page = search_events(site.config, wanted, before, limit)
        found += page.events
        if not (before := page.older):
            return found


def test_every_mix_of_filters_agrees_with_reading_it_all(site, monkeypatch):
    monkeypatch.setattr(search, "BLOCKS_AT_ONCE", 2)
    site.configure('[clock]\nzone = "UTC"')
    chance, folk = random.Random(0), [add(site, "Ada"), add(site, "Ben"), None]
    made = []
    for number in range(3500):
        moment = datetime(2026, 3, 1, tzinfo=timezone.utc) + timedelta(minutes=5 * number)
        year = chance.choices([2026, 1970, 2036], [200, 1, 1])[0]
        kind = chance.choices(range(4), [60, 30, 2, 1])[0]
        made.append(at(f"{year}-{moment:%m-%dT%H:%M}", chance.choice(folk), kind))
    log(site, made)
    options = {
        "since": ["2026-03-04T10:05", "2026-03-12T00:00"],
        "until": ["2026-03-12T13:35", "2040-01-01T00:00"],
        "person": ["Ada"],
        "type": ["access", "fault"],
        "reason": ["match", "relay"],
        "decision": ["granted", "denied"],
    }

    def matches(event, since="", until="9", **exactly):
        fields = event.to_dict()
        return since <= event.time < until and all(fields.get(k) == v for k, v in exactly.items())

    sizes = set()
    for _ in range(50):
        names = chance.sample(sorted(options), chance.randint(0, 4))
        typed = {name: chance.choice(options[name]) for name in names}
        expected, wanted = [event for event in made if matches(event, **typed)], Search(**typed)
        assert list(read_events(site.config, wanted=wanted)) == expected
        assert list(read_events(site.config, 7, wanted)) == expected[-7:]
        assert pages(site, wanted, 700) == expected[::-1]
        sizes.add(len(expected))
    assert len(sizes) > 20


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("2026-10-25", "2026-10-25", [1, 2, 3, 4]),
        ("2026-10-25 02:00", "2026-10-25T02:45", [2, 3]),
        ("2026-10-25 2:00", " ", [2, 3, 4, 5]),
        ("2026-10-25T01:00Z", None, [3, 4, 5]),
        ("Yesterday", "yesterday", [1, 2, 3, 4]),
        ("today", None, [5]),
        ("24h", None, [4, 5]),
    ],
)
def test_times_are_the_terminals_own_through_a_change_of_clocks(
    site, monkeypatch, since, until, expected
):
    site.configure('[clock]\nzone = "Europe/Berlin"')
    monkeypatch.setattr(
        clock, "utc_now", lambda: datetime(2026, 10, 26, 1, 31, tzinfo=timezone.utc)
    )
    times = ["24T21:59", "24T22:00", "25T00:30", "25T01:30", "25T22:59", "25T23:00"]
    log(site, made := [at(f"2026-10-{time}") for time in times])
    found = read_events(site.config, wanted=Search(since, until))
    assert [made.index(event) for event in found] == expected


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"since": "01/02/2027"}, "not a clear time"),
        ({"until": "9999-12-31"}, "not a clear time"),
        ({"since": "99999999999d"}, "not a clear time"),
        ({"since": "21:30"}, "not a clear time"),
        ({"since": "2027-02-01", "until": "2027-01-01"}, "Swap"),
        ({"type": "acess"}, "not one of access"),
        ({"reason": "' OR 1 --\udcff"}, "no reason"),
        ({"person": "Nobody"}, "has the id or name"),
    ],
)
def test_a_bad_search_is_refused_before_anything_streams(site, typed, message):
    with pytest.raises(InputError, match=message):
        read_events(site.config, wanted=Search(**typed))


def test_the_command_filters_and_its_csv_stays_text(site):
    site.configure('[clock]\nzone = "Asia/Tokyo"')
    name = '=1+1;"Zoë"'
    log(site, [at("2027-01-01T20:00", add(site, name)), at("2027-01-02T08:00", kind=1)])
    text = site.command("events", "--csv", "--decision", "Granted", encoding="utf-8").stdout
    assert text[0] == "\ufeff"
    (row,) = csv.DictReader(io.StringIO(text[1:]))
    assert (row["person"], row["local_time"]) == (f"'{name}", "2027-01-02 05:00:00")
    (event,) = json_lines(site.command("events", "--json", "--reason", "unknown person"))
    assert event["decision"] == "denied"
    none = site.command("events", "--reason", "unknown")
    assert (none.stdout, "match, unknown_person" in none.stderr) == ("", True)


def test_a_paused_export_holds_up_no_erasure_and_then_names_nobody(site, monkeypatch):
    monkeypatch.setattr(history, "READ_AT_ONCE", 2)
    ada = add(site, "Ada")
    log(site, [at("2027-01-01T20:00", ada) for _ in range(5)])
    export = read_events(site.config)
    assert [next(export).person, next(export).person] == [ada, ada]
    remove_person(site.config, "Ada")
    assert [event.person for event in export] == [None] * 3


def test_the_log_is_bounded_and_read_in_order(site, monkeypatch):
    monkeypatch.setattr(events, "MAX_EVENTS", 5)
    monkeypatch.setattr(history, "READ_AT_ONCE", 2)
    log(site, made := numbered(9))
    assert list(read_events(site.config)) == made[4:]
    assert list(read_events(site.config, last=3)) == made[6:]


@pytest.mark.parametrize("count", [6, 9, 40])
def test_one_fault_counts_all_that_the_cap_dropped_undelivered(site, monkeypatch, count):
    monkeypatch.setattr(events, "MAX_EVENTS", 5)
    log(site, numbered(count), to_send=True)
    with open_database(site.state) as database:
        waiting = [json.loads(each.to_json()) for each in outbox.unsent(database, 99).values()]
    (fault,) = [event for event in waiting if event["type"] == "fault"]
    assert (fault["reason"], fault["count"]) == ("outbox_overflow", count - (len(waiting) - 1))
