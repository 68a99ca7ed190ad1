"""A frame is a colon, its body and the body's CRC-32 in upper-case hex, and a line feed.

Text needs no escaping, and holds no space, which is what ends each command to the bootloader.
"""

from __future__ import annotations

import re
import zlib

_CRC_BYTES = 4


def frame(body: bytes) -> bytes:
    crc = zlib.crc32(body).to_bytes(_CRC_BYTES, "little")
    return b":" + (body + crc).hex().upper().encode() + b"\n"


class FrameReader:
    """Finds the whole frames of one size in any stream of bytes, however it is cut up."""

    def __init__(self, size: int) -> None:
        self._pattern = re.compile(rb":([0-9A-F]{%d})[0-9A-F]{%d}\n" % (2 * size, 2 * _CRC_BYTES))
        self._longest_start = len(frame(bytes(size))) - 1
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The bodies of the frames that these bytes complete."""
        data = self._rest + data
        self._rest = data[-self._longest_start :]
        found = (
            (match[0], bytes.fromhex(match[1].decode())) for match in self._pattern.finditer(data)
        )
        return [body for text, body in found if text == frame(body)]
