"""KMtronic's USB relay boards. Untested on a real board.

The relay is not read back: the request for that differs with the board's number of relays.
"""

from __future__ import annotations

from firmware_bridge.plain_relay import PlainRelay


class KmtronicBoard(PlainRelay):
    def _command(self, on: bool) -> bytes:
        return bytes([0xFF, self._channel, on])
