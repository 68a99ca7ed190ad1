"""Picks whole OSDP commands out of a shared bus's bytes.

libosdp 3.2.9's wheel forgets a frame that arrives in pieces, as frames on a real line do, and
ends the secure channel at any damaged frame, even one for another reader.
"""

from __future__ import annotations

import binascii
import re

START, BROADCAST, HAS_CRC, HAS_SECURITY_BLOCK = 0x53, 0x7F, 0x04, 0x08
MIN_BYTES, MAX_BYTES = 7, 255


class Commands:
    def __init__(self, address: int) -> None:
        # The start mark, the address, a length of one byte, and the control byte.
        self._header = re.compile(
            b"(?=\\x%02x[\\x%02x\\x%02x](.)\\x00.)" % (START, address, BROADCAST), re.DOTALL
        )
        self._received = b""

    def feed(self, received: bytes) -> bytes:
        """The newest command that these bytes complete, if any: older ones have been given up."""
        self._received += received
        command, end = b"", 0
        for header in self._header.finditer(self._received):
            start, length = header.start(), header[1][0]
            frame = self._received[start : start + length]
            if start >= end and len(frame) == length >= MIN_BYTES and _is_sound(frame):
                command, end = frame, start + length
        self._received = self._received[end:][-MAX_BYTES:]
        return command


def code_of(command: bytes) -> bytes:
    """What is asked. It is never encrypted."""
    start = 5 + command[5] if command[4] & HAS_SECURITY_BLOCK else 5
    return command[start : start + 1]


def _is_sound(frame: bytes) -> bool:
    if frame[4] & HAS_CRC:
        return binascii.crc_hqx(frame[:-2], 0x1D0F) == int.from_bytes(frame[-2:], "little")
    return sum(frame) % 256 == 0
