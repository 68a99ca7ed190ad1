"""The compiled firmware on a chip simulated by simavr, stepped in simulated time."""

import ctypes
import functools
import itertools
import subprocess
import tempfile
from pathlib import Path

from firmware_bridge.controller.flash import build

HZ = 16_000_000
# Arduino's pin numbers, as docs/controller.md gives them.
DATA_0, DATA_1, RELAY, RELAY_INVERTED, GREEN, RED, BUZZER = range(6, 13)
BOOTLOADERS = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders")

_ON_BYTE = ctypes.CFUNCTYPE(None, ctypes.c_uint8)
_ON_PINS = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint16, ctypes.c_uint16)


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory()


@functools.cache
def c_library(source, *options):
    path = Path(_folder().name) / f"{source.stem}.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", path, source, *options], check=True)
    return ctypes.CDLL(str(path))


@functools.cache
def _firmware():
    return build(Path(_folder().name))


class Chip:
    """With a bootloader's hex file, the chip holds that and no firmware."""

    def __init__(self, bootloader=None):
        self.now, self.closed = 0.0, set()
        self._said, self._levels = bytearray(), [(0.0, 0, 0)]
        self._library = c_library(Path(__file__).with_name("chip.c"), "-lsimavr")
        self._library.chip_new.restype = ctypes.c_void_p
        self._library.chip_run.restype = ctypes.c_uint64
        # Kept, or they would be collected while the library still calls them.
        self._hooks = (
            _ON_BYTE(self._said.append),
            _ON_PINS(lambda cycle, high, low: self._levels.append((cycle / HZ, high, low))),
        )
        self._chip = ctypes.c_void_p(self._library.chip_new(*self._hooks))
        self._library.chip_load(self._chip, bytes(bootloader or _firmware()), bool(bootloader))
        self.reset()

    @property
    def baud(self):
        return self._library.chip_baud(self._chip)

    def reset(self):
        """The EEPROM stays as it is."""
        self._library.chip_reset(self._chip)
        self.run(1e-6)

    def hang(self):
        self._library.chip_hang(self._chip)

    def run(self, seconds):
        until = ctypes.c_uint64(round((self.now + seconds) * HZ))
        grounded = sum(2 << number for number in self.closed)
        cycle = self._library.chip_run(self._chip, until, grounded)
        assert cycle, "the firmware crashed"
        self.now = cycle / HZ

    def send(self, data):
        """Takes as long as the bytes would. simavr counts 11 bits to each, and can queue 63."""
        for start in range(0, len(data), 50):
            part = data[start : start + 50]
            self._library.chip_receive(self._chip, part, len(part))
            self.run(len(part) * 11 / self.baud)

    def read(self):
        said = bytes(self._said)
        self._said.clear()
        return said

    def is_high(self, pin):
        return bool(self._levels[-1][1] >> pin & 1)

    def spans(self, pin, low=False):
        """Each time that the pin was driven high, or low, as (start, end) in simulated seconds."""
        levels = [(time, masks[low] >> pin & 1) for time, *masks in self._levels]
        edges = [time for (_, was), (time, now) in itertools.pairwise(levels) if was != now]
        return list(zip(edges[::2], [*edges[1::2], self.now], strict=False))

    def pulses(self, pin=RELAY):
        return [end - start for start, end in self.spans(pin)]

    def wiegand(self):
        """Each low pulse on the two lines, as (start, end, bit)."""
        lines = {"0": DATA_0, "1": DATA_1}
        return sorted((*span, bit) for bit, pin in lines.items() for span in self.spans(pin, True))
