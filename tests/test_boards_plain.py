"""The serial line, and the LCUS and KMtronic drivers, on a pseudo-terminal."""

import errno
import os
import re
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest
import serial
import tomli
from support.peers import wait_until
from support.rs485 import Cable

from edge.config.door import DoorConfig
from firmware_bridge.board import Card
from firmware_bridge.errors import RelayError
from firmware_bridge.kmtronic import KmtronicBoard
from firmware_bridge.lcus import LcusBoard
from firmware_bridge.line import Line

# The makers' own bytes: driver, channel, on, off.
BOARDS = [
    (LcusBoard, 1, "A00101A2", "A00100A1"),
    (LcusBoard, 2, "A00201A3", "A00200A2"),
    (KmtronicBoard, 1, "FF0101", "FF0100"),
    (KmtronicBoard, 8, "FF0801", "FF0800"),
]


@pytest.fixture
def cable(tmp_path):
    with closing(Cable(tmp_path / "relay")) as cable:
        yield cable


@pytest.fixture(params=BOARDS, ids=lambda row: f"{row[0].__name__}-{row[1]}")
def rig(request, cable):
    driver, channel, on, off = request.param
    with closing(driver(str(cable.port), channel)) as relay:
        yield relay, bytes.fromhex(on), bytes.fromhex(off)


def expect(cable, *commands):
    wanted = b"".join(commands)
    wait_until(lambda: len(b"".join(cable.commands)) >= len(wanted))
    assert b"".join(cable.commands) == wanted


def test_a_pulse_is_the_makers_on_and_off(rig, cable):
    relay, on, off = rig
    relay.open()
    relay.unlock(3.0)
    assert relay.poll() == frozenset()
    relay.lock()
    expect(cable, off, on, off)


def test_start_and_restart_send_only_off(rig, cable):
    relay, _, off = rig
    for _ in range(3):
        relay.open()
        relay.poll()
        relay.close()
    expect(cable, off, off, off)


def test_a_board_unplugged_while_idle_is_noticed(rig, cable):
    relay, _, _ = rig
    relay.open()
    cable.close()
    with pytest.raises(RelayError, match="unplugged"):
        relay.poll()
    with pytest.raises(RelayError, match="Plug the board in"):
        relay.open()


def test_a_board_that_returns_under_another_name_never_gets_the_missed_unlock(rig, cable):
    relay, on, off = rig
    relay.open()
    expect(cable, off)
    first_name = cable.port.readlink()
    cable.close()
    # The driver still holds the old name, as it does with a real adapter.
    cable.plug_in()
    assert cable.port.readlink() != first_name
    with pytest.raises(RelayError, match="unplugged"):
        relay.unlock(3.0)
    with pytest.raises(RelayError, match="closed after a fault"):
        relay.unlock(3.0)
    relay.open()
    expect(cable, off, off)
    relay.unlock(3.0)
    expect(cable, off, off, on)


def test_an_unlock_for_a_stalled_port_fails_and_never_goes_out_late(rig, cable):
    relay, _, off = rig
    relay.open()
    expect(cable, off)
    cable.stall(True)
    with pytest.raises(RelayError, match="takes no more bytes"):
        relay.unlock(3.0)
    cable.stall(False)
    relay.open()
    expect(cable, off, off)


def test_an_unlock_stuck_in_the_kernel_is_dropped_or_else_followed_by_off(rig, cable, monkeypatch):
    """Simulates a USB adapter's queue, which stays full and ignores the order to drop it."""
    relay, on, off = rig
    relay.open()
    dropped = []
    monkeypatch.setattr(serial.Serial, "out_waiting", 4)
    monkeypatch.setattr(serial.Serial, "reset_output_buffer", lambda s: dropped.append(s.is_open))
    with pytest.raises(RelayError, match="takes no more bytes"):
        relay.unlock(3.0)
    assert dropped == [True]
    expect(cable, off, on, off)


def test_chatter_from_the_board_is_ignored(rig, cable):
    relay, _, _ = rig
    relay.open()
    cable.write(b"CH1:OFF \r\n")
    assert relay.poll() == frozenset()


def test_a_relay_board_cannot_send_cards(rig):
    with pytest.raises(RelayError, match="controller, or OSDP"):
        rig[0].send_card(Card(18, 12345, 26))


def test_a_port_is_held_by_one_program_until_it_is_closed(cable):
    first, second = Line(str(cable.port), 9600), Line(str(cable.port), 9600)
    first.open()
    with pytest.raises(RelayError, match="another program holds it"):
        second.open()
    first.close()
    second.open()
    second.close()


def test_an_ordinary_file_is_refused_and_left_alone(tmp_path):
    (path := tmp_path / "notes").write_text("keep")
    with pytest.raises(RelayError, match="Check that it is a serial port"):
        LcusBoard(str(path), 1).open()
    assert path.read_text() == "keep"


def test_a_forbidden_port_names_the_group(cable, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(RelayError, match="'dialout' group"):
            Line(str(cable.port), 9600).open()


def test_the_wiring_page_has_a_valid_example_of_every_driver():
    page = (Path(__file__).parents[1] / "docs" / "wiring.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    doors = [DoorConfig.model_validate(tomli.loads(text)["door"]) for text in examples]
    drivers = get_args(DoorConfig.model_fields["driver"].annotation)
    assert {door.driver for door in doors} == set(drivers)
