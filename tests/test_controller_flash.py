"""`nightgate door flash`, with the real avrdude and Arduino's bootloader on a simulated chip."""

import shutil
from contextlib import closing

import pytest
from support.chip import BOOTLOADERS, Chip
from support.controller import SimulatedController
from support.peers import Board

from edge.cli.flash import flash
from edge.errors import DoorError, InputError
from firmware_bridge.controller import flash as flashing
from firmware_bridge.controller.driver import ControllerBoard


def configuration(folder, driver):
    file = folder / "nightgate.toml"
    file.write_text(f'[door]\ndriver = "{driver}"\nport = "arduino"\n')
    return file


def test_a_new_arduino_is_flashed_and_then_works(tmp_path, capsys):
    chip = Chip(BOOTLOADERS / "optiboot/optiboot_atmega328.hex")
    chip.run(0.5)
    arduino = SimulatedController(tmp_path / "arduino", chip=chip)
    # A pseudo-terminal has no DTR line for avrdude to reset the chip with, so it waits, just reset.
    arduino.waits_for_host = True
    with arduino, closing(ControllerBoard(str(arduino.port))) as board:
        flash(config=configuration(tmp_path, "controller"))
        assert "has the new firmware" in capsys.readouterr().out
        assert arduino.pulses == []
        board.open()
        board.unlock(1)
        assert arduino.unlocked


def test_a_running_terminal_keeps_its_controller(tmp_path):
    with (
        SimulatedController(tmp_path / "arduino") as controller,
        closing(ControllerBoard(str(controller.port))) as board,
    ):
        board.open()
        with pytest.raises(DoorError, match="another program holds it"):
            flash(controller.port)
        board.lock()


def test_a_port_with_no_bootloader_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(flashing, "WRITE_S", 0.3)
    with (
        closing(Board(tmp_path / "relay")) as relay,
        pytest.raises(DoorError, match=r"relay\. Check that an Arduino"),
    ):
        flash(relay.port)


def test_a_missing_port_is_named(tmp_path):
    with pytest.raises(DoorError, match="nothing: it does not exist"):
        flash(tmp_path / "nothing")


def test_another_kind_of_board_is_not_flashed(tmp_path):
    with pytest.raises(InputError, match="--port"):
        flash(config=configuration(tmp_path, "lcus"))


def test_missing_tools_are_named_with_their_packages(tmp_path, monkeypatch):
    (tmp_path / "avr-objcopy").symlink_to(shutil.which("avr-objcopy"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(
        DoorError, match=r"find avr-gcc, avrdude\..*install gcc-avr avr-libc avrdude"
    ):
        flash(tmp_path / "arduino")


def test_a_missing_c_library_is_named_with_its_package(tmp_path, monkeypatch):
    compiler = tmp_path / "avr-gcc"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("avr-gcc")} -nostdinc "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(DoorError, match=r"(?s)Cannot build.*avr-libc.*avr-gcc said"):
        flash(tmp_path / "arduino")
