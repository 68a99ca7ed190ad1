"""The three Modbus RTU requests that a relay board needs, and their replies.

Modbus libraries cannot send the timed pulse, whose value is outside the standard.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass

READ_COILS, READ_INPUTS, WRITE_COIL = 0x01, 0x02, 0x05
_REFUSED = 0x80


def seal(body: bytes) -> bytes:
    """Appends the CRC."""
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 if crc & 1 else crc >> 1
    return body + crc.to_bytes(2, "little")


@dataclass(frozen=True)
class Reply:
    """`on` holds the coils or inputs that are set, from 1. `refusal` is the unit's error code."""

    on: frozenset[int] = frozenset()
    refusal: int | None = None


@dataclass(frozen=True)
class Request:
    """`value` is what to write, or how many to read: at most 8."""

    unit: int
    function: int
    register: int
    value: int

    @property
    def frame(self) -> bytes:
        return seal(struct.pack(">BBHH", self.unit, self.function, self.register, self.value))

    def find_reply(self, received: bytes) -> Reply | None:
        """Skips the noise that an idle RS-485 line makes, and whatever answers something else."""
        if self.function == WRITE_COIL:
            if self.frame in received:
                return Reply()
        elif (bits := _byte_after(bytes([self.unit, self.function, 1]), received)) is not None:
            return Reply(on=frozenset(n + 1 for n in range(8) if bits >> n & 1))
        code = _byte_after(bytes([self.unit, self.function | _REFUSED]), received)
        return None if code is None else Reply(refusal=code)


def _byte_after(head: bytes, received: bytes) -> int | None:
    """The one data byte of the first sound frame that starts with `head`."""
    start = -1
    while (start := received.find(head, start + 1)) >= 0:
        frame = received[start : start + len(head) + 3]
        if len(frame) == len(head) + 3 and frame == seal(frame[:-2]):
            return frame[-3]
    return None
