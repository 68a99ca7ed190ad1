"""LC Technology's USB relay boards (LCUS). Untested on a real board."""

from __future__ import annotations

from firmware_bridge.plain_relay import PlainRelay


def command(channel: int, on: bool) -> bytes:
    body = bytes([0xA0, channel, on])
    return body + bytes([sum(body) & 0xFF])


class LcusBoard(PlainRelay):
    def _command(self, on: bool) -> bytes:
        return command(self._channel, on)
