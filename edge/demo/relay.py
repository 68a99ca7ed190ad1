"""A virtual relay board: a pseudo-terminal that the real driver writes to."""

from __future__ import annotations

import os
import select
from pathlib import Path

from firmware_bridge.lcus import command

_MEANINGS = {command(1, True): "on", command(1, False): "off"}


class VirtualRelay:
    def __init__(self) -> None:
        self._board, self._port = os.openpty()
        self.port = Path(os.ttyname(self._port))

    def received(self) -> str:
        """The bytes that came since the last call, in hex, with what each command means."""
        data = b""
        while select.select([self._board], [], [], 0.02)[0]:
            data += os.read(self._board, 1024)
        commands = [data[start : start + 4] for start in range(0, len(data), 4)]
        shown = [f"{each.hex(' ').upper()} ({_MEANINGS.get(each, '?')})" for each in commands]
        return ", ".join(shown) or "nothing"

    def close(self) -> None:
        os.close(self._board)
        os.close(self._port)
