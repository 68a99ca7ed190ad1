"""LC Technology's USB relay boards (LCUS). Untested on a real board.

They have no timer and give no reply: a relay stays as it is until it is told otherwise.
"""

from __future__ import annotations

import errno
import termios

import serial

from firmware_bridge.errors import RelayError

BAUD = 9600
WRITE_TIMEOUT_S = 0.5

_FIXES = {
    errno.ENOENT: "it does not exist. Plug the board in, and check `ls /dev/serial/by-path`",
    errno.EACCES: "permission denied. Add this user to the 'dialout' group and log in again",
    errno.EAGAIN: "another program holds it. Stop that program",
}


def command(channel: int, on: bool) -> bytes:
    body = bytes([0xA0, channel, on])
    return body + bytes([sum(body) & 0xFF])


class LcusRelay:
    def __init__(self, port: str, channel: int) -> None:
        self._port, self._channel = port, channel
        self._line: serial.Serial | None = None

    def switch(self, on: bool) -> None:
        """Opens the port if need be. After a failure, the next call opens it afresh by name."""
        try:
            if self._line is None:
                self._line = serial.Serial(
                    self._port, BAUD, write_timeout=WRITE_TIMEOUT_S, exclusive=True
                )
            self._line.write(command(self._channel, on))
        except (OSError, termios.error) as error:
            self.close()
            code = error.errno if isinstance(error, OSError) else None
            fix = _FIXES.get(code or 0, f"{error}. Check that it is a serial port, and its cable")
            raise RelayError(f"Cannot use the relay port {self._port}: {fix}.") from error

    def close(self) -> None:
        line, self._line = self._line, None
        if line:
            line.close()
