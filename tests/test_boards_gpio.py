"""The GPIO driver, on a stand-in for the kernel's chips."""

import errno
import sys
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.pins import fit_chips

from firmware_bridge.errors import RelayError
from firmware_bridge.gpio import GpioBoard

RELAY, CONTACT, EXIT = 17, 27, 22


@pytest.fixture
def pins(monkeypatch, tmp_path):
    """A Pi 5's header, which need not be the first chip."""
    return fit_chips(monkeypatch, tmp_path, "gpio-brcmstb@107d508500", "pinctrl-rp1")[1]


@pytest.fixture
def relay(pins):
    with closing(GpioBoard(None, RELAY, False, [CONTACT, EXIT])) as relay:
        relay.open()
        yield relay


@pytest.mark.parametrize(("active_low", "off"), [(False, 0), (True, 1)])
def test_start_and_restart_never_energise_and_closing_ends_a_pulse(pins, active_low, off):
    relay = GpioBoard(None, RELAY, active_low, [])
    relay.close()
    for _ in range(2):
        relay.open()
        assert relay.poll() == frozenset()
    assert set(pins.levels[RELAY]) == {off}
    for end in (relay.lock, relay.close):
        relay.unlock(3.0)
        end()
        assert pins.levels[RELAY][-2:] == [1 - off, off]


@pytest.mark.parametrize("chip", ["pinctrl-rp1", "gpiochip1", "{folder}/gpiochip1"])
def test_a_chip_is_found_by_label_name_or_path(pins, tmp_path, chip):
    GpioBoard(chip.format(folder=tmp_path), RELAY, False, []).open()
    assert pins.levels == {RELAY: [0]}


def test_an_input_is_closed_while_it_is_grounded(pins):
    pins.ground(CONTACT)
    with closing(GpioBoard(None, RELAY, False, [CONTACT, EXIT])) as relay:
        relay.open()
        assert [relay.poll(), relay.poll()] == [{CONTACT}, {CONTACT}]
        pins.ground(CONTACT, False)
        assert relay.poll() == frozenset()


def test_a_short_press_between_polls_shows_once(pins, relay):
    pins.ground(EXIT)
    pins.ground(EXIT, False)
    assert [relay.poll(), relay.poll()] == [{EXIT}, set()]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.booleans(), max_size=4), max_size=10))
def test_a_poll_shows_only_real_states_and_settles_on_the_true_one(pins, relay, rounds):
    pins.ground(EXIT, False)
    relay.open()
    relay.poll()
    relay.poll()
    closed = shown = False
    for moves in rounds:
        states = [closed, *moves]
        for closed in moves:
            pins.ground(EXIT, closed)
        before, shown = shown, EXIT in relay.poll()
        assert shown in states
        if (before, not before) in pairwise(states):
            assert shown != before
    assert (EXIT in relay.poll()) == closed


def test_a_chip_that_vanishes_is_noticed_and_the_missed_unlock_never_replayed(pins, relay):
    pins.error = OSError(errno.ENODEV, "No such device")
    for call in (relay.poll, lambda: relay.unlock(3.0)):
        with pytest.raises(RelayError, match="No such device"):
            call()
    relay.close()
    pins.error = None
    relay.open()
    assert pins.levels[RELAY] == [0, 0]


@pytest.mark.usefixtures("relay")
@pytest.mark.parametrize(
    ("chip", "line", "inputs", "message"),
    [
        (None, RELAY, [], "is in use"),
        (None, 54, [], "only lines 0 to 53"),
        (None, 4, [54], "only lines 0 to 53"),
        ("rp1", 4, [], "no chip is labelled 'rp1'.*one of: gpio-brcmstb@107d508500, pinctrl-rp1"),
        ("/absent/gpiochip9", 4, [], "does not exist"),
    ],
)
def test_a_mistake_is_named(chip, line, inputs, message):
    with pytest.raises(RelayError, match=message):
        GpioBoard(chip, line, False, inputs).open()


@pytest.mark.parametrize(("labels", "message"), [([], "no GPIO chip"), (["ftdi"], "no pin header")])
def test_a_strange_chip_is_never_taken_for_the_header(monkeypatch, tmp_path, labels, message):
    fit_chips(monkeypatch, tmp_path, *labels)
    with pytest.raises(RelayError, match=message):
        GpioBoard(None, RELAY, False, []).open()


def test_a_forbidden_chip_names_the_group(pins):
    pins.error = PermissionError(errno.EACCES, "Permission denied")
    with pytest.raises(RelayError, match="'gpio' group"):
        GpioBoard(None, RELAY, False, []).open()


def test_the_real_library_refuses_a_file_that_is_no_chip(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(RelayError, match="gpioinfo"):
        GpioBoard(str(tmp_path / "notes"), RELAY, False, []).open()


def test_a_missing_or_old_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gpiod.line", None)
    with pytest.raises(RelayError, match="gpiod 2 is missing"):
        GpioBoard(None, RELAY, False, []).open()
