"""A stand-in for the kernel's GPIO chips. It works with gpiod's own settings and events."""

import errno
import time
from contextlib import nullcontext

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from firmware_bridge import gpio


class Pins:
    """One chip. As on a Raspberry Pi, a released output keeps its level."""

    def __init__(self, name, label, count=54):
        self.info = gpiod.ChipInfo(name, label, count)
        self.levels, self.error = {}, None
        self._grounded, self._settings, self._events = set(), {}, []

    def ground(self, line, grounded=True):
        before = self._is_active(line) if line in self._settings else None
        (self._grounded.add if grounded else self._grounded.discard)(line)
        if before is None or self._settings[line].edge_detection is not Edge.BOTH:
            return
        if (after := self._is_active(line)) != before:
            kinds = gpiod.EdgeEvent.Type
            kind = kinds.RISING_EDGE if after else kinds.FALLING_EDGE
            self._events.append(gpiod.EdgeEvent(kind.value, time.monotonic_ns(), line, 0, 0))

    def get_info(self):
        return self.info

    def request_lines(self, config, consumer):
        if max(config) >= self.info.num_lines:
            raise ValueError("line offset out of range")
        if config.keys() & self._settings.keys():
            raise OSError(errno.EBUSY, "Device or resource busy")
        self._settings.update(config)
        request = _Request(self, list(config))
        for line, settings in config.items():
            if settings.direction is Direction.OUTPUT:
                request.set_value(line, settings.output_value)
        return request

    def _is_active(self, line):
        settings = self._settings[line]
        high = settings.bias is Bias.PULL_UP and line not in self._grounded
        return high != settings.active_low

    def _check(self):
        if self.error:
            raise self.error


class _Request:
    def __init__(self, pins, lines):
        self._pins, self._lines = pins, lines

    def set_value(self, line, value):
        self._check()
        settings = self._pins._settings[line]
        if settings.direction is not Direction.OUTPUT:
            raise OSError(errno.EPERM, "Operation not permitted")
        high = (value is Value.ACTIVE) != settings.active_low
        self._pins.levels.setdefault(line, []).append(int(high))

    def get_value(self, line):
        self._check()
        return Value.ACTIVE if self._pins._is_active(line) else Value.INACTIVE

    def wait_edge_events(self, timeout):
        assert timeout is not None, "would block"
        # A chip that is gone makes its file readable, and the read then fails.
        return bool(self._pins.error or self._pending())

    def read_edge_events(self):
        self._check()
        events = self._pending()
        assert events, "would block"
        self._pins._events = [e for e in self._pins._events if e.line_offset not in self._lines]
        return events

    def release(self):
        while self._lines:
            del self._pins._settings[self._lines.pop()]

    def _pending(self):
        return [event for event in self._pins._events if event.line_offset in self._lines]

    def _check(self):
        if not self._lines:
            raise gpiod.RequestReleasedError
        self._pins._check()


def fit_chips(monkeypatch, folder, *labels):
    """Makes these the computer's chips, and returns them."""
    chips = {}
    for number, label in enumerate(labels):
        (path := folder / f"gpiochip{number}").touch()
        chips[str(path)] = Pins(path.name, label)

    def open_chip(path):
        if path not in chips:
            raise OSError(errno.ENOENT, "No such file or directory")
        chips[path]._check()
        return nullcontext(chips[path])

    monkeypatch.setattr(gpio, "DEVICES", folder)
    monkeypatch.setattr(gpiod, "Chip", open_chip)
    return list(chips.values())
