"""What the serial boards with no timer and no inputs have in common."""

from __future__ import annotations

from abc import abstractmethod

from firmware_bridge.board import Board
from firmware_bridge.line import Line

BAUD = 9600


class PlainRelay(Board):
    """The relay stays as it is until it is told otherwise, even if we die."""

    def __init__(self, port: str, channel: int) -> None:
        self._line, self._channel = Line(port, BAUD), channel

    @abstractmethod
    def _command(self, on: bool) -> bytes: ...

    def open(self) -> None:
        self._line.open()
        self.lock()

    def close(self) -> None:
        self._line.close()

    def unlock(self, seconds: float) -> None:
        self._line.write(self._command(on=True), undo=self._command(on=False))

    def lock(self) -> None:
        self._line.write(self._command(on=False))

    def poll(self) -> frozenset[int]:
        # Nothing is expected, but reading fails once the board is unplugged.
        self._line.read()
        return frozenset()
