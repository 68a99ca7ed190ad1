"""The door's thread, with an LCUS board on a pseudo-terminal and with the simulated controller."""

import subprocess
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from support.acting import filmed, only, scene
from support.chip import GREEN, RED
from support.controller import SimulatedController
from support.paths import BIN
from support.peers import OFF, ON, wait_until
from support.site import access

from edge.daemon.door.doorway import Doorway
from edge.daemon.door.thread import Admission
from edge.errors import DoorError
from edge.operations import clock
from edge.operations.arming import arm_by_force
from edge.operations.last_config import keep_config
from edge.operations.latches import set_latch
from edge.operations.rules import set_terms
from edge.simulate.people import COLLINS

CONTACT, EXIT, TAMPER = 1, 2, 3


@contextmanager
def doorway_of(site, patient=False):
    """With `told`, the reasons of its events so far."""
    told = []
    doorway = Doorway(site.config, lambda event: told.append(event.details["reason"]), False)
    doorway.told = told
    with doorway.running(patient):
        yield doorway


@pytest.fixture
def controller(site):
    with SimulatedController(site.folder / "controller", closed={CONTACT, TAMPER}) as controller:
        site.configure(f'[door]\ndriver = "controller"\nport = "{controller.port}"')
        yield controller


def wire(site, settings="unlock_s = 30"):
    site.configure(f"{settings}\n[door.inputs]\ncontact = 1\nexit = 2\ntamper = 3")


def test_start_up_only_locks_and_no_clock_step_alters_a_pulse(site, board, monkeypatch):
    with doorway_of(site) as doorway:
        assert board.commands == [OFF]
        asked, now = time.monotonic(), clock.utc_now()
        doorway.unlock()
        monkeypatch.setattr(clock, "utc_now", lambda: now - timedelta(days=1))
        monkeypatch.setattr(time, "time", lambda: now.timestamp() - 86400)
        wait_until(lambda: board.commands == [OFF, ON, OFF])
        assert time.monotonic() - asked >= 0.3


def test_an_unplugged_board_is_a_fault_and_the_missed_unlock_is_never_replayed(site, board):
    with doorway_of(site) as doorway:
        assert board.commands == [OFF]
        board.close()
        wait_until(lambda: "relay" in doorway.journal.faults)
        with pytest.raises(DoorError, match="did not take it"):
            doorway.unlock()
        board.plug_in()
        wait_until(lambda: not doorway.journal.faults)
        assert board.commands == [OFF, OFF]
        doorway.unlock()
        wait_until(lambda: board.commands == [OFF, OFF, ON, OFF])
    unlocks = [event["unlocked"] for event in site.events() if event["reason"] == "unlock"]
    assert unlocks == [False, True]


def test_a_service_waits_for_a_board_that_is_missing_at_the_start(site, board):
    board.close()
    with doorway_of(site, patient=True) as doorway:
        wait_until(lambda: "relay" in doorway.journal.faults)
        board.plug_in()
        wait_until(lambda: board.commands == [OFF])


def test_a_request_that_waited_too_long_is_dropped(site, board):
    with doorway_of(site) as doorway:
        assert doorway.door.admit(Admission(made_s=time.monotonic() - 1)).result(5) == {}
    assert board.commands == [OFF]


def test_two_terminals_cannot_share_a_port_and_door_off_only_locks(site, board):
    with doorway_of(site), pytest.raises(DoorError, match="another program holds it"):
        Doorway(site.config, print, False).door.connect()
    site.command("door", "off")
    assert board.commands == [OFF, OFF]


def test_a_lockdown_ends_a_pulse_outlives_a_restart_and_never_stops_the_exit(site, controller):
    wire(site)
    with doorway_of(site) as doorway:
        doorway.unlock()
        doorway.keeper.latch("lockdown", by="a test")
        wait_until(lambda: not controller.unlocked)
    with doorway_of(site) as doorway:
        with pytest.raises(DoorError, match="locked down"):
            doorway.unlock()
        assert doorway.door.admit(Admission()).result(5) == {}
        controller.press(EXIT)
        wait_until(lambda: controller.unlocked)
        controller.press(CONTACT)
        controller.set_input(CONTACT, True)
        wait_until(lambda: not controller.unlocked)
    assert doorway.told == ["exit_requested"]
    assert [seconds < 25 for seconds in controller.pulses] == [True, True]


def test_alarms_are_raised_and_tamper_holds_until_cleared(site, controller):
    wire(site, "held_open_s = 1")
    with doorway_of(site) as doorway:
        wait_until(lambda: doorway.door.status.inputs)
        controller.set_input(CONTACT, False)
        wait_until(lambda: doorway.told == ["forced_open", "held_open"])
        controller.set_input(TAMPER, False)
        wait_until(lambda: site.events()[-1]["reason"] == "tamper_set")
        set_latch(site.config, "tamper", on=False)
        wait_until(lambda: doorway.told.count("tamper") == 2)
        controller.set_input(TAMPER, True)
    assert Doorway(site.config, print, False).keeper.latest.latches == {"tamper"}
    assert controller.pulses == []


def test_on_a_panel_a_match_becomes_a_card_number_and_no_card_denies(site, controller):
    site.configure("wiegand = 26\nfacility = 18")
    arm_by_force(site.config)
    site.enrol("Ada", COLLINS)
    visit = filmed(only("vis", scene(site.pipeline, COLLINS)), 4)
    assert [event["reason"] for event in site.play(visit)] == ["no_card"]
    wait_until(lambda: controller.chip.is_high(RED) or controller.chip.pulses(RED))
    set_terms(site.config, "Ada", {"card": "12345"})
    (event,) = access(site.play(visit))
    assert (event["card_sent"], event["unlocked"], controller.pulses) == (True, False, [])
    bits = "".join(str(int(bit)) for _, _, bit in controller.chip.wiegand())
    assert bits == "0" + "00010010" + "0011000000111001" + "1"
    wait_until(lambda: controller.chip.is_high(GREEN) or controller.chip.pulses(GREEN))


@pytest.mark.parametrize("edit", ["unlock_secs = 3", "channel = 2"])
def test_door_off_locks_the_relay_that_was_in_use_whatever_was_edited(
    site, board, monkeypatch, edit
):
    site.state.mkdir()
    keep_config(site.config)
    site.configure(edit)
    monkeypatch.setenv("NIGHTGATE_STATE", str(site.state))
    site.command("door", "off")
    assert board.commands == [OFF]


def test_a_lockdown_of_a_folder_with_no_terminal_is_refused(site):
    assert "nothing was done" in site.refusal("door", "lockdown")


def test_the_door_test_stops_at_the_first_part_that_fails(site, board):
    done = site.command("door", "test", input="y\n\nwhat\nYes\nn\n", status=1)
    assert [line[:6].strip() for line in done.stdout.splitlines()] == ["ok", "ok", "ok", "FAILED"]
    assert "Relocking. The relay may be stuck" in done.stdout
    assert board.commands == [OFF, ON, OFF]


def test_the_door_test_watches_each_switch(site, controller):
    site.configure("unlock_s = 0.1\n[door.inputs]\nexit = 2\ntamper = 4")
    command = [BIN / "nightgate", "door", "test", "--config", site.file]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as test:
        print(*"y.yy.y..", sep="\n", file=test.stdin, flush=True)
        for line in test.stderr:
            if line.startswith(("Hold the exit", "Let it go")):
                controller.set_input(EXIT, line.startswith("Hold"))
        *_, exit_line, tamper_line = test.stdout.read().splitlines()
    assert exit_line == "ok      The exit input"
    assert tamper_line.startswith("FAILED  The tamper input. Check its wires")
    assert test.returncode == 1
