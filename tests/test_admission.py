"""Rules and the clock, from simulated frames through to the relay."""

from datetime import date, datetime, timedelta

import pytest
from support.acting import filmed, moved, only, save, scene
from support.peers import OFF, ON
from support.site import access, json_lines, reasons

from edge.capture.recording import paired
from edge.daemon.door.doorway import Doorway
from edge.daemon.terminal import Terminal
from edge.errors import InputError
from edge.operations import clock, rules
from edge.operations.arming import arm_by_force
from edge.operations.latches import set_latch
from edge.simulate.people import COLLINS, HOPPER


@pytest.fixture
def visit(site, board):
    arm_by_force(site.config)
    site.enrol("Ada", COLLINS)
    return filmed(only("vis", scene(site.pipeline, COLLINS)), 4)


@pytest.fixture
def set_time(monkeypatch):
    return lambda utc: monkeypatch.setattr(
        clock, "utc_now", lambda: datetime.fromisoformat(f"{utc}+00:00")
    )


def test_both_edges_of_a_night_shift_hold_as_the_clocks_go_back(site, board, visit, set_time):
    site.configure('[clock]\nzone = "europe/berlin"\ntrust = ["always"]')
    rules.set_group(site.config, "Night", {"hours": "Sat 22:00-06:00"})
    rules.set_terms(site.config, "Ada", {"groups": ("night",)})
    found = []
    for utc in ("30 19:59:59", "30 20:00:00", "31 04:59:59", "31 05:00:00"):
        set_time(f"2027-10-{utc}")
        found.append((*reasons(site.play(visit)), board.commands.count(ON)))
    assert found == [("outside_hours", 0), ("match", 1), ("match", 2), ("outside_hours", 2)]


def test_an_untrusted_clock_denies_only_limited_access_and_is_a_fault(site, board, visit):
    site.configure("[clock]\ntrust = []")
    assert [(e["reason"], e["clock_trusted"]) for e in site.play(visit)] == [("match", False)]
    rules.set_terms(site.config, "Ada", {"valid_until": date(2099, 1, 1)})
    fault, denial = site.play(visit)
    assert (fault["reason"], denial["reason"], denial["person"]) == (
        "clock",
        "clock_untrusted",
        "Ada",
    )
    assert board.commands.count(ON) == 1
    assert "trusted (operator)" in site.command("clock", "trust").stdout
    assert [(e["unlocked"], e["clock_trusted"]) for e in site.play(visit)] == [(True, True)]


def test_the_operators_word_ends_with_a_step_or_a_boot(site, monkeypatch):
    site.configure("[clock]\ntrust = []")
    now = clock.utc_now
    for name, stand_in in ("utc_now", lambda: now() + timedelta(hours=1)), ("boot_id", str):
        rules.trust_clock(site.config, True)
        assert rules.clock_source(site.config) == "operator"
        with monkeypatch.context() as patch:
            patch.setattr(clock, name, stand_in)
            assert rules.clock_source(site.config) is None


def test_ntp_and_a_battery_clock_vouch_but_never_for_1970(site, monkeypatch, set_time):
    site.configure('[clock]\ntrust = ["battery", "ntp"]')
    monkeypatch.setattr(clock, "BATTERY_CLOCKS", site.folder)
    monkeypatch.setattr(clock, "TIMESYNCD_FLAG", site.file)
    (site.folder / "rtc0").mkdir()
    set_time("2027-01-04 12:00:00")
    for seconds, expected in ("1799064001", "battery"), ("35", "ntp"):
        (site.folder / "rtc0/since_epoch").write_text(seconds)
        assert rules.clock_source(site.config) == expected
    set_time("1970-01-01 00:00:35")
    assert rules.clock_source(site.config) is None
    with pytest.raises(InputError, match="Set it first"):
        rules.trust_clock(site.config, True)


@pytest.mark.parametrize("latch", ["lockdown", "tamper", "restored"])
def test_a_latch_denies_until_it_is_lifted(site, board, visit, latch):
    set_latch(site.config, latch, on=True)
    assert (reasons(site.play(visit)), board.commands) == ([latch], [OFF])
    set_latch(site.config, latch, on=False)
    assert access(site.play(visit))[0]["unlocked"]


def test_someone_who_waits_until_the_rules_allow_it_is_let_in(site, board, visit):
    set_latch(site.config, "lockdown", on=True)
    with Terminal(site.config, site.pipeline, lambda _: None, True).running() as terminal:
        for number, pair in enumerate(paired(filmed(visit[0], 16))):
            if number == 8:
                terminal.doorway.keeper.lift("lockdown")
            terminal.handle(pair)
        terminal.finish_pulse()
    assert (reasons(site.events()), board.commands) == (["lockdown", "match"], [OFF, ON, OFF])


def test_a_running_terminal_follows_the_systems_time_zone(site, monkeypatch):
    for zone in ("Asia/Tokyo", "UTC"):
        monkeypatch.setenv("TZ", zone)
        Doorway(site.config, print, False)
        assert str(site.config.clock.time_zone) == zone


def test_someone_who_waits_far_away_is_beckoned_once_and_a_passer_by_never(site, visit):
    far = {"vis": moved(visit[0]["vis"], zoom=0.4)}
    assert site.play(filmed(far, 15)) == []
    assert [(e["type"], e["hint"]) for e in site.play(filmed(far, 45))] == [
        ("feedback", "Come closer.")
    ]


def test_rules_from_the_command_line(site, visit):
    site.command("groups", "set", "Staff", "--hours", "mon-fri 8:00-18:00")
    assert "Saturday" in site.command("holidays", "add", "2027-12-25", "Christmas").stdout
    assert "Is it Staff?" in site.refusal("people", "set", "Ada", "--groups", "Staf")
    site.command("people", "set", "Ada", "--groups", "staff", "--card", "18/42", "--suspend")
    (listed,) = json_lines(site.command("people", "list", "--json"))
    assert (listed["groups"], listed["card"], listed["suspended"]) == (["Staff"], "18:42", True)
    (seen,) = json_lines(site.command("inspect", *save(visit[:1], site.folder), "--json"))
    assert (seen["person"], seen["reason"]) == ("Ada", "suspended")


def test_a_change_that_would_mislead_is_refused(site, visit):
    site.enrol("Ben", HOPPER)
    rules.set_group(site.config, "Staff", {})
    rules.set_terms(site.config, "Ada", {"groups": ("Staff",), "card": "42"})
    with pytest.raises(InputError, match="still has people"):
        rules.remove_group(site.config, "staff")
    for same in ("0042", "18:42", str(18 * 2**16 + 42)):
        with pytest.raises(InputError, match="42 is Ada's"):
            rules.set_terms(site.config, "Ben", {"card": same})
    backwards = {"valid_from": date(2027, 2, 1), "valid_until": date(2027, 1, 1)}
    with pytest.raises(InputError, match=r"^it would end on 2027-01-01"):
        rules.set_terms(site.config, "Ben", backwards)
