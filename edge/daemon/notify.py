"""Telling systemd that the daemon is ready, still working, or stopping. See sd_notify(3)."""

from __future__ import annotations

import logging
import os
import socket
import sys
import time
from contextlib import suppress

# systemd asks for two. With four, one that is lost or late does no harm.
PINGS_PER_TIMEOUT = 4


class Notifier:
    """Does nothing outside systemd. No call waits or raises."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / PINGS_PER_TIMEOUT
        self._next_ping = 0.0

    def ready(self, status: str) -> None:
        """`systemctl status` shows the text. Call again to change it."""
        # A line break would start another assignment.
        self._send(f"READY=1\nSTATUS={' '.join(status.split())}")

    def alive(self) -> None:
        """For each turn of the work loop and nothing else, so that a stuck loop is restarted."""
        if self._interval_s and (now := time.monotonic()) >= self._next_ping:
            self._next_ping = now + self._interval_s
            self._send("WATCHDOG=1")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def _send(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)


class _JournalFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        priority = {"INFO": 6, "DEBUG": 7, "WARNING": 4}.get(record.levelname, 3)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def log_to_journal() -> None:
    """Marks each line with its priority, for `journalctl -p`, if that is where the log goes."""
    stream = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}":
        for handler in logging.getLogger().handlers:
            handler.setFormatter(_JournalFormat())
