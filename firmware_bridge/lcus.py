"""LC Technology's USB relay boards (LCUS). Untested on a real board."""

from __future__ import annotations

from firmware_bridge.plain_relay import PlainRelay


def command(channel: int, on: bool) -> bytes:
    body = bytes([0xA0, channel, on])
    return body + bytes([sum(body) & 0xFF])


class LcusBoard(PlainRelay):
    def _command(self, on: bool) -> bytes:
        return command(self._channel, on)


class LcusRelay(LcusBoard):
    """The interface that edge/daemon/door.py uses."""

    def switch(self, on: bool) -> None:
        if not self._line._serial.is_open:
            self._line.open()
        self._line.write(self._command(on))
