"""The real driver against the compiled firmware under simavr, over a pseudo-terminal."""

import re
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from support.chip import BUZZER, GREEN, RED, RELAY
from support.controller import SimulatedController
from support.paths import ROOT
from support.peers import wait_until

from firmware_bridge.board import Card, Signal
from firmware_bridge.controller import driver
from firmware_bridge.controller.driver import ControllerBoard
from firmware_bridge.controller.protocol import LIFE_S, QUIET_S, Command
from firmware_bridge.errors import RelayError

HOST = """
import sys, time
from firmware_bridge.controller.driver import ControllerBoard
board = ControllerBoard(sys.argv[1])
board.open()
board.unlock(float(sys.argv[2]))
while True:
    board.poll()
    time.sleep(0.05)
"""


@pytest.fixture
def controller(tmp_path):
    with SimulatedController(tmp_path / "controller", closed={1, 3}) as controller:
        yield controller


@pytest.fixture
def board(controller):
    with closing(ControllerBoard(str(controller.port))) as board:
        board.open()
        yield board


def pass_time(controller, seconds, board=None):
    """By the chip's clock. Returns what the board's polls gave meanwhile."""
    until, polls = controller.chip.now + seconds, []
    wait_until(lambda: (board and polls.append(board.poll())) or controller.chip.now > until)
    return polls


@contextmanager
def diverted(controller, direction):
    """What goes that way is lost, and kept in the list."""
    kept, usual = [], getattr(controller, direction)
    setattr(controller, direction, lambda data: kept.append(data) or b"")
    try:
        yield kept
    finally:
        setattr(controller, direction, usual)


def recorded(controller, direction):
    kept = []
    setattr(controller, direction, lambda data: kept.append(data) or data)
    return kept


def test_a_pulse_ends_by_itself_or_when_the_host_says(controller, board):
    board.unlock(1.2)
    assert controller.unlocked
    pass_time(controller, 1.3, board)
    assert controller.pulses == [pytest.approx(1.2, abs=0.002)]
    board.unlock(1e9)
    assert controller.unlocked
    board.lock()
    assert not controller.unlocked


@pytest.mark.parametrize("seconds", [0, -3, float("nan")])
def test_a_senseless_time_does_not_unlock(controller, board, seconds):
    board.unlock(seconds)
    assert controller.pulses == []


@pytest.mark.parametrize("seconds", [0.9, 30])
def test_killing_the_host_in_mid_pulse_relocks_on_time(controller, seconds):
    heard_at = []
    controller.to_chip = lambda data: heard_at.append(controller.chip.now) or data
    command = [sys.executable, "-c", HOST, controller.port, str(seconds)]
    with subprocess.Popen(command, cwd=ROOT) as host:
        try:
            wait_until(lambda: controller.pulses)
        finally:
            host.kill()
    wait_until(lambda: not controller.unlocked)
    [(start, end)] = controller.chip.spans(RELAY)
    assert end == pytest.approx(min(start + seconds, heard_at[-1] + QUIET_S), abs=0.02)


def test_opening_and_reopening_never_unlock_and_end_a_pulse(controller, board):
    board.open()
    controller.reset()
    board.open()
    assert controller.pulses == []
    board.unlock(30)
    with diverted(controller, "to_chip") as lost:
        board.close()
        wait_until(lambda: lost)
    board.open()
    assert not controller.unlocked
    assert len(controller.pulses) == 1


def test_opening_waits_for_the_bootloader(controller):
    controller.reset(seconds=1.5)
    with closing(ControllerBoard(str(controller.port))) as board:
        board.open()
        assert board.poll() == {1, 3}


def test_another_device_is_named_and_sent_nothing(controller, monkeypatch):
    monkeypatch.setattr(driver, "OPEN_S", 0.4)
    controller.to_host, heard = (
        lambda _: b"Hello from some sketch\r\n",
        recorded(controller, "to_chip"),
    )
    with pytest.raises(RelayError, match=r"does not answer.*nightgate door flash"):
        ControllerBoard(str(controller.port)).open()
    assert heard == []


def test_unplug_and_replug(controller, board):
    controller.unplug()
    with pytest.raises(RelayError, match="unplugged"):
        board.unlock(3)
    board.close()
    with pytest.raises(RelayError, match="does not exist"):
        board.open()
    with pytest.raises(RelayError, match="closed"):
        board.unlock(3)
    controller.plug_in()
    board.open()
    assert pass_time(controller, 0.2, board)[-1] == {1, 3}
    assert controller.pulses == []
    board.unlock(3)
    assert controller.unlocked


def test_a_reset_locks_and_is_a_fault(controller, board):
    board.unlock(30)
    controller.reset()
    with pytest.raises(RelayError, match="has restarted"):
        pass_time(controller, 5, board)
    assert not controller.unlocked


@pytest.mark.parametrize("direction", ["to_chip", "to_host"])
def test_a_cable_that_works_one_way_is_a_fault_and_relocks(controller, board, direction):
    board.unlock(30)
    with diverted(controller, direction):
        with pytest.raises(RelayError, match="stopped answering"):
            pass_time(controller, 5, board)
        wait_until(lambda: not controller.unlocked)
    assert controller.pulses[0] < QUIET_S + 0.5


@pytest.mark.parametrize("direction", ["to_chip", "to_host"])
def test_a_lost_frame_is_made_up_for_with_one_pulse(controller, board, direction):
    lose = iter([True, True])
    setattr(controller, direction, lambda data: b"" if next(lose, False) else data)
    board.unlock(0.3)
    pass_time(controller, 0.4, board)
    assert controller.pulses == [pytest.approx(0.3, abs=0.002)]


def test_an_unlock_that_failed_does_not_happen_when_its_frames_arrive(controller, board):
    with diverted(controller, "to_chip") as held:
        start = controller.chip.now
        with pytest.raises(RelayError, match="did not confirm"):
            board.unlock(3)
        # The simulated clock falls behind the host's if this machine is busy.
        wait_until(lambda: controller.chip.now > start + LIFE_S)
        # Without the LOCK that follows them, which would take their sequence number.
        unlocks = re.findall(rb":..%02X.*\n" % Command.UNLOCK, b"".join(held))
        assert unlocks
        controller.send(b"".join(unlocks))
        pass_time(controller, 0.05)
    assert controller.pulses == []


def test_an_unlock_that_was_never_confirmed_is_taken_back(controller, board):
    with diverted(controller, "to_host"), pytest.raises(RelayError, match="did not confirm"):
        board.unlock(30)
    wait_until(lambda: not controller.unlocked)
    [pulse] = controller.pulses
    assert pulse < QUIET_S


@pytest.mark.parametrize("reset", [False, True])
def test_a_recording_does_not_unlock_after_a_restart(controller, board, reset):
    recording = recorded(controller, "to_chip")
    board.open()
    board.unlock(0.1)
    if reset:
        controller.reset()
    board.open()
    controller.send(b"".join(recording))
    pass_time(controller, 0.05)
    assert len(controller.pulses) == 1


def test_an_unlock_works_after_a_long_silence(controller, board):
    pass_time(controller, QUIET_S + 0.2)
    board.unlock(0.5)
    assert controller.unlocked


def test_inputs_follow_their_switches(controller, board):
    assert board.poll() == {1, 3}
    for number, closed, expected in [(1, False, {3}), (4, True, {3, 4}), (3, False, {4})]:
        controller.set_input(number, closed)
        wait_until(lambda expected=expected: board.poll() == expected)


def test_a_short_press_between_polls_is_seen_once_though_its_reports_are_lost(controller, board):
    with diverted(controller, "to_host"):
        controller.press(2)
        pass_time(controller, 0.02)
    polls = pass_time(controller, 0.4, board)
    assert polls.count({1, 2, 3}) == 1
    assert polls[-1] == {1, 3}


def test_chatter_does_not_queue_up(controller, board):
    with diverted(controller, "to_host"):
        for _ in range(4):
            controller.press(2)
    assert pass_time(controller, 0.4, board).count({1, 2, 3}) == 1


def test_an_old_press_is_not_reported_after_a_stall_or_a_restart(controller, board):
    controller.press(2)
    pass_time(controller, QUIET_S + 0.3)
    assert set(pass_time(controller, 0.2, board)) == {frozenset({1, 3})}
    board.close()
    controller.press(2)
    board.open()
    assert set(pass_time(controller, 0.2, board)) == {frozenset({1, 3})}


def test_a_repeated_status_is_not_a_new_press(controller, board):
    statuses = recorded(controller, "to_host")
    controller.press(2)
    assert {1, 2, 3} in pass_time(controller, 0.3, board)
    old = next(text for text in b"".join(statuses).splitlines(True) if text.startswith(b":"))
    controller.to_host = lambda data: data.replace(b"\n", b"\n" + old)
    assert set(pass_time(controller, 0.3, board)) == {frozenset({1, 3})}


def test_cards_are_read_back_from_the_pins(controller, board):
    assert board.send_card(Card(18, 12345, 26))
    assert board.send_card(Card(4660, 22136, 34))
    pulses = controller.chip.wiegand()
    bits = "".join(bit for *_, bit in pulses)
    assert bits[:26] == "0 00010010 0011000000111001 1".replace(" ", "")
    assert bits[26:] == "1 0001001000110100 0101011001111000 1".replace(" ", "")
    assert all(50e-6 <= end - start <= 51e-6 for start, end, _ in pulses)
    assert pulses[26][0] - pulses[25][1] >= 0.1
    assert controller.pulses == []


@pytest.mark.parametrize(
    ("signal", "pins"),
    [
        (Signal.GRANTED, {GREEN, BUZZER}),
        (Signal.DENIED, {RED, BUZZER}),
        (Signal.CLOSER, {GREEN, RED}),
    ],
)
def test_signals_reach_the_light_and_buzzer(controller, board, signal, pins):
    board.show(signal)
    chip = controller.chip
    assert wait_until(lambda: {p for p in (GREEN, RED, BUZZER, RELAY) if chip.spans(p)}) <= pins
    assert all(chip.spans(pin) for pin in pins)
