"""What the host and the firmware say to each other. The firmware is built with these numbers."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from enum import IntEnum

from firmware_bridge.controller.frames import frame

VERSION = 1
BAUD = 115200
# A request cannot be made to last longer than this.
LIFE_S = 0.4
# With no fresh request for this long, the controller relocks.
QUIET_S = 1.0
COUNTER_RANGE = 2**32

REQUEST = struct.Struct("<BBIII6s")
STATUS = struct.Struct("<B?III4s")


class Command(IntEnum):
    HEARTBEAT = 0
    LOCK = 1
    UNLOCK = 2
    CARD = 3
    SHOW_GRANTED = 4
    SHOW_DENIED = 5
    SHOW_CLOSER = 6


@dataclass(frozen=True)
class Status:
    # False if the controller spoke unasked.
    is_answer: bool
    # Differs after each reset of the controller.
    boot: int
    # The sequence number of the last LOCK, UNLOCK or CARD that it carried out.
    done: int
    clock_ms: int
    # How often each input has changed, modulo 256. Odd while it is closed.
    changes: bytes

    @staticmethod
    def read(body: bytes) -> Status | None:
        """None if it is of another version."""
        version, *fields = STATUS.unpack(body)
        return Status(*fields) if version == VERSION else None

    @property
    def next_sequence(self) -> int:
        return (self.done + 1) % COUNTER_RANGE

    @property
    def closed(self) -> frozenset[int]:
        return frozenset(number for number, count in enumerate(self.changes, 1) if count % 2)

    def seconds_after(self, other: Status) -> float:
        """Negative if this one is older. The clock wraps round every 49 days."""
        half = COUNTER_RANGE // 2
        return ((self.clock_ms - other.clock_ms + half) % COUNTER_RANGE - half) / 1000


def request(command: Command, argument: bytes, after: Status, life_s: float) -> bytes:
    """The frame that follows a status. It is void `life_s` after that status was made."""
    expires_ms = (after.clock_ms + int(life_s * 1000)) % COUNTER_RANGE
    return frame(
        REQUEST.pack(VERSION, command, after.boot, after.next_sequence, expires_ms, argument)
    )
