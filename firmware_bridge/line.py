"""A serial port, opened by its name, whose every error names the cause and the fix."""

from __future__ import annotations

import errno
import select
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from firmware_bridge.errors import RelayError

WRITE_TIMEOUT_S = 0.25
READ_BYTES = 4096

_FIXES = {
    errno.ENOENT: "it does not exist. Plug the board in, and check `ls /dev/serial/by-path`",
    errno.EACCES: "permission denied. Add this user to the 'dialout' group and log in again",
    errno.EAGAIN: "another program holds it. Stop that program",
}


class Line:
    """After any error the line is closed, and the kernel is told to drop what is unsent."""

    def __init__(self, port: str, baud: int) -> None:
        self.port = port
        self._serial = serial.Serial(
            baudrate=baud, timeout=0, write_timeout=WRITE_TIMEOUT_S, exclusive=True
        )
        self._serial.port = port

    def open(self) -> None:
        self.close()
        try:
            self._serial.open()
        except (OSError, termios.error) as error:
            code = error.errno if isinstance(error, OSError) else None
            fix = _FIXES.get(code or 0, f"{error}. Check that it is a serial port, and its cable")
            raise self._error(fix) from error

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()

    def write(self, data: bytes, undo: bytes = b"") -> None:
        """Returns once the bytes have left the kernel's queue, where they could wait for ever.

        Linux cannot drop what a USB adapter has queued. So if `data` is stuck, `undo` follows it.
        """
        deadline_s = time.monotonic() + WRITE_TIMEOUT_S
        with self._guard():
            self._serial.write(data)
            # pyserial's `flush` has no timeout.
            while self._serial.out_waiting:
                if time.monotonic() > deadline_s:
                    self._serial.write(undo)
                    raise serial.SerialTimeoutException("Write timeout")
                time.sleep(0.001)

    def read(self, timeout_s: float = 0.0) -> bytes:
        """All that has arrived, after waiting up to `timeout_s` for the first byte."""
        with self._guard():
            select.select([self._serial], [], [], max(timeout_s, 0.0))
            return self._serial.read(READ_BYTES)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        if not self._serial.is_open:
            raise self._error("it is closed after a fault. Check the board's cable")
        try:
            yield
        except (OSError, termios.error) as error:
            # Closing alone would still send what is queued.
            with suppress(OSError, termios.error):
                self._serial.reset_output_buffer()
            self.close()
            stalled = isinstance(error, serial.SerialTimeoutException)
            cause = "it takes no more bytes" if stalled else "it was unplugged or has failed"
            raise self._error(f"{cause}. Check the cable, and plug the board in again") from error

    def _error(self, fix: str) -> RelayError:
        return RelayError(f"Cannot use the serial port {self.port}: {fix}.")
