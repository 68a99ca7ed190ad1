"""The door's thread and the LCUS driver, on a pseudo-terminal."""

import time
from contextlib import closing

import pytest
from support.peers import OFF, ON, wait_until

from edge.daemon.door import Door
from edge.errors import DoorError
from firmware_bridge.lcus import command


@pytest.fixture
def faults():
    return []


@pytest.fixture
def door(site, board, faults):
    with closing(Door(site.config.door, lambda _, message: faults.append(message))) as door:
        door.start()
        yield door


def test_the_commands_carry_their_checksum():
    assert [command(1, True), command(1, False), command(2, True)] == [ON, OFF, b"\xa0\x02\x01\xa3"]


def test_start_up_only_locks_and_a_pulse_lasts_its_time(door, board):
    assert board.commands == [OFF]
    asked = time.monotonic()
    assert door.unlock().result(5)
    wait_until(lambda: board.commands == [OFF, ON, OFF])
    assert time.monotonic() - asked >= 0.3


def test_an_unplugged_board_is_reported_and_the_missed_unlock_never_replayed(door, board, faults):
    assert board.commands == [OFF]
    board.close()
    assert door.unlock().result(5) is False
    wait_until(lambda: faults)
    board.plug_in()
    wait_until(lambda: board.commands == [OFF, OFF])
    assert door.unlock().result(5)
    wait_until(lambda: board.commands == [OFF, OFF, ON, OFF])


@pytest.mark.usefixtures("door")
def test_two_terminals_cannot_share_a_port(site):
    with pytest.raises(DoorError, match="another program holds it"):
        Door(site.config.door, print)
