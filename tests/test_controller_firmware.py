"""The compiled firmware alone, in simulated time, so that every timing here is exact."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest
from support.chip import BUZZER, GREEN, RED, RELAY, RELAY_INVERTED, Chip

from firmware_bridge.board import MAX_PULSE_S, Card
from firmware_bridge.controller.frames import FrameReader, frame
from firmware_bridge.controller.protocol import LIFE_S, QUIET_S, STATUS, Command, Status, request
from firmware_bridge.wiegand import encode


def about(seconds):
    return pytest.approx(seconds, abs=0.002)


class Host:
    """Says exactly what it is told to, as the driver never would."""

    def __init__(self):
        self.chip, self._frames = Chip(), FrameReader(STATUS.size)
        self.wait(0.11)

    def wait(self, seconds):
        self.chip.run(seconds)
        for body in self._frames.feed(self.chip.read()):
            self.status = Status.read(body)

    def say(self, command, argument=b""):
        return self.send(request(command, argument, self.status, LIFE_S))

    def send(self, text):
        self.chip.send(text)
        self.wait(0.01)
        return text

    def unlock_frame(self, ms=200, life_s=LIFE_S, **changes):
        after = replace(self.status, **changes)
        return request(Command.UNLOCK, ms.to_bytes(2, "little"), after, life_s)

    def stay(self, seconds):
        until = self.chip.now + seconds
        while self.chip.now < until:
            self.say(Command.HEARTBEAT)
            self.wait(0.2)


@pytest.fixture
def host():
    return Host()


@pytest.mark.parametrize(("ms", "seconds"), [(100, 0.1), (3000, 3), (65535, MAX_PULSE_S)])
def test_it_times_the_pulse_and_enforces_the_maximum(host, ms, seconds):
    host.send(host.unlock_frame(ms))
    host.stay(seconds + 0.5)
    assert host.chip.pulses() == [about(seconds)]
    assert host.chip.spans(RELAY_INVERTED, low=True) == host.chip.spans(RELAY)


def test_it_relocks_when_the_host_is_quiet_and_stays_locked_when_it_returns(host):
    host.send(host.unlock_frame(10_000))
    host.wait(2)
    host.stay(1)
    assert host.chip.pulses() == [about(QUIET_S)]


def test_a_repeated_heartbeat_does_not_pass_for_a_host(host):
    heartbeat = request(Command.HEARTBEAT, b"", host.status, LIFE_S)
    host.send(host.unlock_frame(10_000))
    for _ in range(200):
        host.send(heartbeat)
    [pulse] = host.chip.pulses()
    assert pulse < LIFE_S + QUIET_S


def test_a_repeated_unlock_neither_lengthens_the_pulse_nor_starts_another(host):
    text = host.unlock_frame(100)
    for _ in range(20):
        host.send(text)
    assert host.chip.pulses() == [about(0.1)]


@pytest.mark.parametrize(("delay_s", "pulses"), [(0.35, 1), (0.4, 0), (70, 0)])
def test_a_delayed_unlock_is_void(host, delay_s, pulses):
    text = host.unlock_frame()
    host.wait(delay_s)
    host.send(text)
    assert len(host.chip.pulses()) == pulses


@pytest.mark.parametrize("wrong", [{"life_s": 0.5}, {"done": 1}, {"done": 2**32 - 1}, {"boot": 7}])
def test_an_unlock_out_of_turn_is_void(host, wrong):
    host.send(host.unlock_frame(**wrong))
    assert host.chip.pulses() == []


def test_an_unlock_of_another_version_is_void(host):
    body = bytes.fromhex(host.unlock_frame()[1:-9].decode())
    host.send(frame(b"\2" + body[1:]))
    assert host.chip.pulses() == []
    host.send(frame(body))
    assert host.chip.is_high(RELAY)


def test_a_late_lock_still_locks(host):
    late = request(Command.LOCK, b"", replace(host.status, boot=7), -1)
    host.send(host.unlock_frame())
    assert host.chip.is_high(RELAY)
    host.send(late)
    assert not host.chip.is_high(RELAY)


def test_a_recording_played_on_the_same_clock_after_a_reset_does_not_unlock(host):
    recording = [host.say(Command.LOCK), host.send(host.unlock_frame())]
    first = host.status
    # Far enough for the boot number's low byte to come round again.
    for _ in range(257):
        host.chip.reset()
        host.wait(0.11)
        for text in recording:
            host.send(text)
        assert abs(host.status.seconds_after(first)) < 0.005
        host.say(Command.LOCK)
    assert len(host.chip.pulses()) == 1
    assert host.status.boot == first.boot + 257


def test_10000_corrupted_cut_or_repeated_frames_cause_no_unlock(host):
    """Each spoilt frame is an unlock that would be obeyed if it were whole, as the end shows."""
    chance, obeyed, sent = random.Random(6), [], 0

    def corrupted(text):
        bits = sum(
            1 << place for place in chance.sample(range(8 * len(text)), chance.randint(1, 4))
        )
        return (int.from_bytes(text, "big") ^ bits).to_bytes(len(text), "big")

    def wrong_digit(text):
        place = chance.randrange(1, len(text) - 1)
        digit = chance.choice(b"0123456789ABCDEF".replace(text[place : place + 1], b""))
        return text[:place] + bytes([digit]) + text[place + 1 :]

    def cut(text):
        start = chance.randrange(len(text))
        # The mark keeps the halves of two cut frames from making a whole one.
        return text[:start] + text[chance.randint(start + 1, len(text)) :] + b"?"

    def repeated(_):
        return chance.choice([obeyed[-1], chance.choice(obeyed)])

    obeyed.append(host.send(host.unlock_frame(1)))
    for _ in range(250):
        text, before = host.unlock_frame(1), len(host.chip.pulses())
        for spoil in chance.sample([corrupted, wrong_digit, cut, repeated] * 10, 40):
            host.chip.send(spoil(text))
            sent += 1
        host.wait(0.01)
        assert len(host.chip.pulses()) == before
        obeyed.append(host.send(text))
        assert len(host.chip.pulses()) == before + 1
    assert sent == 10_000


def test_a_flood_does_not_stretch_the_pulse(host):
    host.send(host.unlock_frame(500))
    host.send(request(Command.HEARTBEAT, b"", host.status, LIFE_S) * 150)
    assert host.chip.pulses() == [about(0.5)]


def test_the_watchdog_ends_a_pulse_if_the_firmware_hangs(host):
    host.send(host.unlock_frame(10_000))
    boot = host.status.boot
    host.chip.hang()
    host.wait(0.5)
    [pulse] = host.chip.pulses()
    assert 0.1 < pulse < 0.15
    assert host.status.boot == boot + 1
    host.send(host.unlock_frame())
    assert host.chip.is_high(RELAY)


def test_no_start_and_no_input_moves_an_output(host):
    for mask in range(16):
        host.chip.closed = {number for number in range(1, 5) if mask >> number - 1 & 1}
        host.wait(0.03)
        assert host.status.closed == host.chip.closed
        host.chip.reset()
        host.status = None
        while not host.status:
            host.wait(0.001)
        assert host.status.closed == host.chip.closed
    assert host.chip.spans(RELAY) == host.chip.spans(RELAY_INVERTED, low=True) == []
    assert host.chip.wiegand() == []


def test_a_bouncing_switch_changes_once_and_a_spike_not_at_all(host):
    for closed, seconds in [({1}, 0.018), (set(), 0.05), *[({2}, 0.003), (set(), 0.002)] * 8]:
        host.chip.closed = closed
        host.wait(seconds)
    host.chip.closed = {2}
    host.wait(0.3)
    assert list(host.status.changes) == [0, 1, 0, 0]


@pytest.mark.parametrize("card", [Card(18, 12345, 26), Card(4660, 22136, 34)])
def test_wiegand_keeps_its_timing_while_the_card_is_sent_again_and_again(host, card):
    text = request(Command.CARD, bytes([card.bits]) + encode(card), host.status, LIFE_S)
    host.send(text * 60)
    pulses = host.chip.wiegand()
    assert len(pulses) == card.bits
    assert all(50e-6 <= end - start <= 51e-6 for start, end, _ in pulses)
    assert all(1.5e-3 < late[0] - early[0] < 2.5e-3 for early, late in pairwise(pulses))
    assert host.chip.pulses() == []


def test_a_card_of_unknown_length_is_not_sent(host):
    host.say(Command.CARD, b"\xff" * 6)
    host.wait(0.6)
    assert (host.chip.wiegand(), host.status.done) == ([], 0)


@pytest.mark.parametrize(
    ("command", "green", "red", "buzzer"),
    [
        (Command.SHOW_GRANTED, [1.5], [], [0.2]),
        (Command.SHOW_DENIED, [], [1.0], [0.1] * 3),
        (Command.SHOW_CLOSER, [0.2] * 2, [0.2] * 2, []),
    ],
)
def test_feedback(host, command, green, red, buzzer):
    host.say(command)
    host.wait(3)
    for pin, expected in {GREEN: green, RED: red, BUZZER: buzzer, RELAY: []}.items():
        assert host.chip.pulses(pin) == about(expected)


def test_a_new_signal_replaces_the_last(host):
    host.say(Command.SHOW_GRANTED)
    host.say(Command.SHOW_DENIED)
    assert (host.chip.is_high(GREEN), host.chip.is_high(RED)) == (False, True)
