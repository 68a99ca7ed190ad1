"""A relay and switches on the computer's own pins, through gpiod 2. Untested on real pins.

The line has no timer, and a Raspberry Pi keeps driving it if we die: see docs/wiring.md.
"""

from __future__ import annotations

import errno
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from firmware_bridge.board import Board
from firmware_bridge.errors import RelayError

if TYPE_CHECKING:
    from gpiod import Chip, LineRequest

DEVICES = Path("/dev")
# Raspberry Pi 5, Pi 4, earlier Pis and Jetson Orin. A chip's number changes between kernels.
OLD_EDGE_S = 1.0
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835", "tegra234-gpio")
DEBOUNCE = timedelta(milliseconds=10)

_FIXES = {
    errno.ENOENT: "the chip does not exist. `gpiodetect` lists the chips",
    errno.EACCES: "permission denied. Add this user to the 'gpio' group and log in again",
    errno.EBUSY: "it or an input is in use. `gpioinfo` shows by what; stop that, or move the wire",
}


class GpioBoard(Board):
    def __init__(
        self, chip: str | None, line: int, active_low: bool, inputs: Sequence[int]
    ) -> None:
        self._chip, self._line, self._active_low = chip, line, active_low
        self._inputs = tuple(inputs)
        self._request: LineRequest | None = None
        self._closed: frozenset[int] = frozenset()

    def open(self) -> None:
        self.close()
        try:
            import gpiod.line
        except ImportError as error:
            raise self._error("gpiod 2 is missing. Run `pip install 'gpiod>=2.1'`") from error
        with self._guard(), gpiod.Chip(self._find_chip()) as chip:
            self._request = self._request_lines(chip)
            self._closed = self._read_inputs()

    def close(self) -> None:
        # A released line may keep its level.
        with suppress(RelayError):
            self.lock()
        request, self._request = self._request, None
        if request:
            request.release()

    def unlock(self, seconds: float) -> None:
        self._switch(on=True)

    def lock(self) -> None:
        self._switch(on=False)

    def poll(self) -> frozenset[int]:
        """A switch that moved and came back since the last call shows as moved, once."""
        with self._guard():
            edges = self._lines.read_edge_events() if self._lines.wait_edge_events(0) else []
            moved = {
                edge.line_offset
                for edge in edges
                if (edge.event_type is edge.Type.RISING_EDGE) != (edge.line_offset in self._closed)
                # After a stall, a press of the exit button may be long past.
                and time.monotonic() - edge.timestamp_ns / 1e9 < OLD_EDGE_S
            }
            self._closed = (self._read_inputs() - moved) | (moved - self._closed)
        return self._closed

    @property
    def _lines(self) -> LineRequest:
        if self._request is None:
            raise self._error("it is closed after a fault")
        return self._request

    def _find_chip(self) -> str:
        import gpiod

        if self._chip and "/" in self._chip:
            return self._chip
        wanted, labels = (self._chip,) if self._chip else HEADER_LABELS, []
        for path in sorted(DEVICES.glob("gpiochip*")):
            with gpiod.Chip(str(path)) as chip:
                info = chip.get_info()
            if info.label in wanted or info.name in wanted:
                return str(path)
            labels.append(info.label)
        if not labels:
            raise self._error("this computer has no GPIO chip. Use a USB board")
        missing = f"no chip is labelled {self._chip!r}" if self._chip else "no pin header was found"
        raise self._error(f"{missing}. Set `chip` to one of: {', '.join(labels)}")

    def _request_lines(self, chip: Chip) -> LineRequest:
        from gpiod import LineSettings
        from gpiod.line import Bias, Direction, Edge, Value

        info = chip.get_info()
        if max((self._line, *self._inputs)) >= info.num_lines:
            raise self._error(
                f"{info.label} has only lines 0 to {info.num_lines - 1}. "
                "Give line numbers as `gpioinfo` lists them, not the header's pin numbers"
            )
        relay = LineSettings(
            direction=Direction.OUTPUT, active_low=self._active_low, output_value=Value.INACTIVE
        )
        switch = LineSettings(
            direction=Direction.INPUT,
            bias=Bias.PULL_UP,
            active_low=True,
            edge_detection=Edge.BOTH,
            debounce_period=DEBOUNCE,
        )
        return chip.request_lines(
            {self._line: relay, **dict.fromkeys(self._inputs, switch)}, consumer="nightgate"
        )

    def _switch(self, on: bool) -> None:
        lines = self._lines
        from gpiod.line import Value

        with self._guard():
            lines.set_value(self._line, Value.ACTIVE if on else Value.INACTIVE)

    def _read_inputs(self) -> frozenset[int]:
        from gpiod.line import Value

        return frozenset(n for n in self._inputs if self._lines.get_value(n) is Value.ACTIVE)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            fix = _FIXES.get(error.errno or 0, f"{error}. Check the chip with `gpioinfo`")
            raise self._error(fix) from error

    def _error(self, fix: str) -> RelayError:
        where = f" of {self._chip}" if self._chip else ""
        return RelayError(f"Cannot use GPIO line {self._line}{where}: {fix}.")
