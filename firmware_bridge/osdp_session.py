"""libosdp's card reader, with no thread and no port: bytes go in, and replies come out.

This uses the binding beneath `osdp.PeripheralDevice`, which cannot drop a queued card read.
"""

from __future__ import annotations

import ctypes
import secrets
from dataclasses import dataclass
from typing import Any

import osdp
import osdp_sys

from firmware_bridge.board import Card
from firmware_bridge.osdp_frames import Commands, code_of
from firmware_bridge.wiegand import encode

_CAPABILITIES = (
    osdp.Capability.CardDataFormat,
    # Panels drive these whether a reader has them or not, and some hang up if refused.
    osdp.Capability.LEDControl,
    osdp.Capability.AudibleControl,
)
# A new key or address is refused, since a restart would forget it.
_ACCEPTED = (osdp.Command.LED, osdp.Command.Buzzer, osdp.Command.Status)
# libosdp 3.2.9 ends the process on a code in this range that it has no name for.
_NAMED = bytes.fromhex("6061 62 6465666768696a6b6c6d6e 7374757677 7b7c 80 a1a2a3a4a5 a7")
_FATAL = {bytes([code]) for code in range(0x60, 0xA8) if code not in _NAMED}
_ACK, _NAK = (0, None), (1, None)


def _answer(command: dict[str, Any]) -> tuple[int, None]:
    # libosdp 3.2.9 releases the reply's None, which it never took, and keeps the tuple.
    # Unless that is made good, Python before 3.12 aborts after some thousand commands.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(None))
    return _ACK if command["command"] in _ACCEPTED else _NAK


@dataclass(frozen=True)
class Answer:
    """`frame` is empty unless a command for this address was completed."""

    frame: bytes
    holds_card: bool


class _Buffers:
    """libosdp's channel. It calls these from C, where they must not raise."""

    def __init__(self) -> None:
        self.received, self.replies = b"", b""

    def read(self, max_bytes: int) -> bytes:
        piece, self.received = self.received[:max_bytes], self.received[max_bytes:]
        return piece

    def write(self, data: bytes) -> int:
        self.replies += data
        return len(data)

    def flush(self) -> None:
        self.received = b""


class Session:
    def __init__(self, address: int, key: bytes) -> None:
        self._commands, self._buffers = Commands(address), _Buffers()
        self._last: dict[bytes, bytes] = {}
        info = osdp.PDInfo(
            address,
            self._buffers,
            scbk=key,
            flags=[osdp.LibFlag.EnforceSecure],
            id=osdp.PdId(version=1, model=1, vendor_code=0, serial_number=1, firmware_version=1),
        )
        osdp_sys.set_loglevel(osdp.LogLevel.Emergency)
        # libosdp takes its challenges from C's `rand`. Unseeded, every start would repeat them.
        ctypes.CDLL(None).srand(secrets.randbits(31))
        capabilities = osdp.PDCapabilities([(kind, 1, 1) for kind in _CAPABILITIES])
        self._device = osdp_sys.PeripheralDevice(info.get(), capabilities=capabilities.get())
        self._device.set_command_callback(_answer)

    @property
    def secure(self) -> bool:
        return bool(self._device.is_sc_active())

    def answer(self, received: bytes, card: Card | None) -> Answer:
        """The card is on offer only during this call, so it can never go out later."""
        command = self._commands.feed(received)
        if command and code_of(command) in _FATAL:
            command = b""
        # A panel that misses a reply asks again, and libosdp would end the secure channel.
        if command in self._last:
            return Answer(self._last[command], holds_card=False)
        answer = self._handle(command, card)
        if answer.frame:
            self._last = {} if answer.holds_card else {command: answer.frame}
        return answer

    def _handle(self, command: bytes, card: Card | None) -> Answer:
        self._buffers.received, self._buffers.replies = command, b""
        offered = card is not None and self._offer(card)
        self._device.refresh()
        dropped = self._device.flush_events()
        return Answer(self._buffers.replies, holds_card=offered and not dropped)

    def _offer(self, card: Card) -> bool:
        queued: bool = self._device.submit_event(
            {
                "event": osdp.Event.CardRead,
                "reader_no": 0,
                "direction": 0,
                "format": osdp.CardFormat.Wiegand,
                "length": card.bits,
                "data": encode(card),
            }
        )
        return queued
