"""Builds the firmware, and writes it through the Arduino's bootloader."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from firmware_bridge.board import MAX_PULSE_S
from firmware_bridge.controller import protocol
from firmware_bridge.controller.driver import ControllerBoard
from firmware_bridge.errors import RelayError
from firmware_bridge.line import Line

SOURCE = Path(__file__).with_name("firmware")
CHIP = "atmega328p"
# Optiboot's speed, then that of the older bootloader on many Nanos.
BOOTLOADER_BAUDS = (115200, 57600)
# Writing takes a few seconds, but avrdude tries a silent board for a minute.
WRITE_S = 12

_INSTALL = "Install the tools with `sudo apt install gcc-avr avr-libc avrdude`"
_NUMBERS = {
    "F_CPU": 16_000_000,
    "BAUD": protocol.BAUD,
    "VERSION": protocol.VERSION,
    "LIFE_MS": round(protocol.LIFE_S * 1000),
    "QUIET_MS": round(protocol.QUIET_S * 1000),
    "MAX_PULSE_MS": round(MAX_PULSE_S * 1000),
    **{command.name: command.value for command in protocol.Command},
}


def flash(port: str) -> None:
    """Returns once the new firmware has answered."""
    _require("avr-gcc", "avr-objcopy", "avrdude")
    with tempfile.TemporaryDirectory() as folder, closing(Line(port, protocol.BAUD)) as line:
        image = build(Path(folder))
        # Held, because avrdude would take the port even from a running terminal.
        line.open()
        _write(image, port)
    with closing(ControllerBoard(port)) as board:
        board.open()


def build(folder: Path) -> Path:
    """Returns the image, in Intel hex."""
    program, image = folder / "controller.elf", folder / "controller.hex"
    numbers = [f"-D{name}={value}UL" for name, value in _NUMBERS.items()]
    options = [f"-mmcu={CHIP}", "-std=gnu11", "-Os", *numbers]
    _compile("avr-gcc", *options, "-o", program, *sorted(SOURCE.glob("*.c")))
    _compile("avr-objcopy", "--output-target=ihex", "--remove-section=.eeprom", program, image)
    return image


def _require(*tools: str) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        raise RelayError(f"Cannot find {', '.join(missing)}. {_INSTALL}.")


def _compile(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        first = "\n".join(done.stderr.splitlines()[:3])
        raise RelayError(f"Cannot build the firmware. {_INSTALL}. {command[0]} said:\n{first}")


def _write(image: Path, port: str) -> None:
    # An absolute path, because avrdude takes a name such as `net:host:1` for an address.
    target = ["-c", "arduino", "-p", CHIP, "-P", str(Path(port).absolute())]
    said = ""
    for baud in BOOTLOADER_BAUDS:
        command = [
            "avrdude",
            "-qq",
            *target,
            "-b",
            str(baud),
            "-D",
            "-U",
            f"flash:w:{image.name}:i",
        ]
        with suppress(subprocess.TimeoutExpired):
            done = subprocess.run(
                command, cwd=image.parent, capture_output=True, text=True, timeout=WRITE_S
            )
            if done.returncode == 0:
                return
            said = said or " avrdude said:\n" + "\n".join(done.stderr.strip().splitlines()[-3:])
    raise RelayError(
        f"Cannot write the firmware through {port}. Check that an Arduino Uno or Nano with an "
        f"ATmega328P is on that port, and that nothing is wired to its pins 0 and 1.{said}"
    )
