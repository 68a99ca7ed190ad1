"""Retention, under a clock and an uptime that the tests move."""

from datetime import date, datetime, timedelta, timezone
from types import SimpleNamespace

import pytest
from support.acting import filmed, only, scene
from support.peers import wait_until
from support.site import reasons, sql
from test_daemon import fit_cameras

from edge.errors import InputError
from edge.operations import clock, retention_clock
from edge.operations.consent import give_consent, new_consent
from edge.operations.history import Search, read_events
from edge.operations.latches import set_latch
from edge.operations.people import erase, list_people
from edge.operations.retention import preview, purge, purge_now
from edge.operations.rules import set_terms
from edge.simulate.people import COLLINS
from edge.store import events, outbox, people
from edge.store.database import open_database, transaction
from edge.store.events import Event
from edge.values import Person

START = datetime(2030, 1, 1, 12, tzinfo=timezone.utc)


class World:
    def __init__(self, site):
        self.site, self.now, self.uptime_s, self.boot = site, START, 100.0, "first"

    def wait(self, days):
        self.now += timedelta(days=days)
        self.uptime_s += days * 86400

    def power_off(self, days):
        self.now += timedelta(days=days)
        self.uptime_s, self.boot = 100.0, f"{self.boot}+"

    def add(self, name):
        with open_database(self.site.state) as database:
            return people.add(database, name)

    def log(self, reason="match", person=None, days_off=0, trusted=True, to_send=False):
        time = (self.now + timedelta(days=days_off)).isoformat(timespec="milliseconds")
        event = Event("access", {"reason": reason, "clock_trusted": trusted}, person, time=time)
        with open_database(self.site.state) as database:
            events.append(database, event, to_send)

    def purge(self, **options):
        """Who went, and why. A preview must have foretold it."""
        foretold, done = (each(self.site.config, **options) for each in (preview, purge_now))
        assert foretold == done
        return {person.name: why for person, why in done.people.items()}

    @property
    def kept(self):
        return reasons(self.site.events())


@pytest.fixture
def world(site, monkeypatch):
    site.configure('[clock]\nzone = "UTC"\ntrust = ["always"]\n[privacy]')
    world = World(site)
    monkeypatch.setattr(clock, "utc_now", lambda: world.now)
    monkeypatch.setattr("edge.store.database.datetime", SimpleNamespace(now=lambda _: world.now))
    monkeypatch.setattr(retention_clock, "_this_boot", lambda: (world.boot, world.uptime_s))
    return world


def test_by_default_nothing_is_ever_purged(site, world):
    world.log(person=world.add("Ada"))
    set_terms(site.config, "Ada", {"valid_until": date(2030, 1, 2)})
    for _ in range(2):
        assert world.purge() == {}
        world.wait(5000)
    assert world.kept == ["match"]


def test_old_events_go_on_the_day_after_their_last(site, world):
    site.configure("events_days = 30")
    world.log("old")
    world.wait(1)
    world.log("new")
    world.wait(29)
    world.purge()
    assert world.kept == ["old", "new"]
    world.wait(1)
    world.purge()
    assert world.kept == ["new"]
    (audit,) = read_events(site.config, wanted=Search(reason="events_purged"))
    assert audit.details["count"] == 1


def test_events_age_by_the_logs_order_whatever_their_stamps_say(site, world):
    site.configure("events_days = 30")
    world.log("early 1970", days_off=-21_000, trusted=False)
    world.log("early future", days_off=4000)
    world.log("undelivered", to_send=True)
    world.log("old")
    world.wait(40)
    world.log("1970", days_off=-21_000, trusted=False)
    world.log("months back", days_off=-100, trusted=False)
    world.log("new")
    world.log("set back", days_off=-100)
    world.purge()
    assert world.kept == ["undelivered", "1970", "months back", "new", "set back"]
    with open_database(site.state) as database:
        outbox.mark_sent(database, list(outbox.unsent(database, 9)))
    world.wait(31)
    world.purge()
    assert world.kept == []


def test_nothing_goes_with_an_untrusted_clock_or_an_unaccepted_restore(site, world):
    site.configure("events_days = 1\nunseen_days = 7")
    world.log(person=world.add("Ada"))
    world.purge()
    world.wait(100)
    trusting = site.file.read_text()
    site.file.write_text(trusting.replace('["always"]', "[]"))
    assert "nothing vouches" in purge_now(site.config).late
    with pytest.raises(InputError, match="nothing vouches"):
        purge_now(site.config, accept_clock=True)
    site.file.write_text(trusting)
    set_latch(site.config, "restored", True)
    assert (world.purge(), world.kept) == ({}, ["match"])
    set_latch(site.config, "restored", False)
    assert (world.purge(), world.kept) == ({"Ada": "not seen"}, [])


@pytest.mark.parametrize("reboots", [False, True])
def test_a_trusted_clock_that_leaps_ahead_loses_nothing(site, world, reboots):
    site.configure("events_days = 30\nunseen_days = 30")
    world.log(person=world.add("Ada"))
    world.purge()
    world.power_off(3650) if reboots else setattr(world, "now", START + timedelta(days=3650))
    for _ in range(3):
        assert (world.purge(), world.kept) == ({}, ["match"])
        world.wait(9)
    assert "--accept-clock" in preview(site.config).late
    world.now = START + timedelta(days=27)
    assert (world.purge(), preview(site.config).late) == ({}, None)
    world.wait(4)
    assert (world.purge(), world.kept) == ({"Ada": "not seen"}, [])


def test_a_weekend_without_power_counts_and_a_summer_only_on_the_operators_word(site, world):
    site.configure("unseen_days = 30")
    world.add("Ada")
    world.purge()
    world.power_off(3)
    assert purge_now(site.config).late is None
    world.power_off(60)
    assert world.purge() == {}
    assert world.purge(accept_clock=True) == {"Ada": "not seen"}


def test_only_those_who_surely_stayed_away_are_erased(site, world):
    site.configure("unseen_days = 30")
    folk = {name: world.add(name) for name in ("away", "came", "1970", "set back", "starts late")}
    set_terms(site.config, "starts late", {"valid_from": date(2030, 3, 1)})
    with open_database(site.state) as database:
        people.put_from_fleet(database, fleets := Person("0123456789ab", "the fleet's"))
    world.log(person=fleets)
    sql(site, "UPDATE people SET added = '1970-01-01T00:00:00.000+00:00'")
    assert world.purge() == {}
    world.wait(20)
    for name in ("came", "set back"):
        world.log(person=folk[name])
    world.log(person=folk["set back"], days_off=-500)
    world.log(person=folk["1970"], days_off=-21_000, trusted=False)
    world.wait(10)
    assert world.purge() == {}
    world.wait(1)
    assert world.purge() == {"away": "not seen"}
    world.wait(100)
    world.purge()
    assert [each.name for each in list_people(site.config)] == ["the fleet's"]


def test_someone_who_comes_during_a_purge_stays(site, world):
    site.configure("unseen_days = 30")
    ada = world.add("Ada")
    world.purge()
    world.wait(40)
    assert preview(site.config).people == {ada: "not seen"}
    with open_database(site.state) as database:
        assert purge(database, site.config, pause=lambda: world.log(person=ada)).people == {}


def test_an_operator_erases_by_dates_but_never_for_absence(site, world):
    site.configure("unseen_days = 7\nexpired_days = 2")
    for name in ("away", "expired", "lapsed", "renewed"):
        world.add(name)
    (site.state / "fleet").mkdir()
    (site.state / "fleet/operator.key").touch()
    set_terms(site.config, "expired", {"valid_until": date(2030, 1, 10)})
    for name in ("lapsed", "renewed"):
        give_consent(site.config, name, new_consent(site.config, until=date(2030, 1, 10)))
    give_consent(site.config, "renewed", new_consent(site.config))
    gone = []
    for days in (0, 9, 1, 1, 1, 900):
        world.wait(days)
        gone.append(world.purge())
    assert gone == [{}, {}, {"lapsed": "consent ended"}, {}, {"expired": "access expired"}, {}]


def test_the_commands_show_the_rules_and_what_is_due(site):
    site.configure('[clock]\ntrust = ["always"]\n[privacy]\nexpired_days = 0')
    ada = World(site).add("Ada")
    set_terms(site.config, "Ada", {"valid_until": date(2020, 1, 1)})
    assert f"record: 1.\n  {ada.id}  Ada" in site.command("privacy", "show").stdout
    assert "Would erase Ada" in site.command("privacy", "purge", "--dry-run").stdout
    assert f"Erased Ada ({ada.id}): access expired" in site.command("privacy", "purge").stdout


def test_a_daemon_purges_and_wipes_by_itself(site):
    site.configure('[clock]\ntrust = ["always"]\n[privacy]\nexpired_days = 0')
    _, ben = (World(site).add(name) for name in ("Ada", "Ben"))
    set_terms(site.config, "Ada", {"valid_until": date(2020, 1, 1)})
    fit_cameras(site, filmed(only("vis", scene(site.pipeline, COLLINS))))
    with site.process("run"):
        wait_until(lambda: sql(site, "SELECT erased, wiped FROM wipes") == [(1, 1)])
        with open_database(site.state) as database, transaction(database):
            erase(database, site.config, ben)
        wait_until(lambda: sql(site, "SELECT erased, wiped FROM wipes") == [(2, 2)])
    removal = next(read_events(site.config, wanted=Search(reason="person_removed")))
    assert (removal.details["by"], removal.details["how"]) == ("retention", "access expired")
