"""Waveshare's Modbus RTU relay boards, which time their own pulse. Untested on a real board."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass

from firmware_bridge.board import MAX_PULSE_S, Board
from firmware_bridge.errors import RelayError
from firmware_bridge.line import READ_BYTES, Line
from firmware_bridge.modbus import READ_COILS, READ_INPUTS, WRITE_COIL, Reply, Request

PULSE_REGISTER, PULSE_STEP_S = 0x0200, 0.1
REPLY_S = 0.15
READ_BACK_S = 1.0
# A long cable loses a frame now and then.
MAX_MISSED_POLLS = 2


@dataclass
class _Exchange:
    request: Request
    deadline_s: float
    received: bytes = b""


class WaveshareBoard(Board):
    """`poll` never waits: it sends a request, and a later call collects the reply."""

    def __init__(
        self, port: str, channel: int, address: int, baud: int, reads_inputs: bool
    ) -> None:
        self._line, self._channel, self._address = Line(port, baud), channel, address
        # Modbus separates frames by 3.5 characters of silence.
        self._silence_s = max(35 / baud, 0.00175)
        self._switch_off = Request(address, WRITE_COIL, channel - 1, 0)
        self._read_coils = Request(address, READ_COILS, 0, 8)
        self._read_inputs = Request(address, READ_INPUTS, 0, 8) if reads_inputs else None
        self._pending: _Exchange | None = None
        self._closed: frozenset[int] = frozenset()
        self._missed, self._read_back_at_s, self._locked = 0, 0.0, True

    def open(self) -> None:
        self._pending, self._missed = None, 0
        self._line.open()
        self.lock()
        if self._read_inputs:
            self._closed = self._ask(self._read_inputs).on

    def close(self) -> None:
        # An unlock whose answer was lost may have been carried out.
        if not self._locked:
            with suppress(RelayError):
                self._line.write(self._switch_off.frame)
        self._line.close()

    def unlock(self, seconds: float) -> None:
        steps = max(round(min(seconds, MAX_PULSE_S) / PULSE_STEP_S), 1)
        ends_s = time.monotonic() + steps * PULSE_STEP_S
        self._locked = False
        self._command(Request(self._address, WRITE_COIL, PULSE_REGISTER + self._channel - 1, steps))
        # The shortest pulses can be over before they are read back.
        coils = self._receive(self._send(self._read_coils), wait=True) or self._ask(
            self._read_coils
        )
        if self._channel not in coils.on and time.monotonic() < ends_s:
            raise self._error(
                f"did not switch relay {self._channel} on. Check `channel`, "
                "and that the board is a Waveshare with a timed pulse"
            )

    def lock(self) -> None:
        self._command(self._switch_off)
        self._locked = True
        self._check_off(self._ask(self._read_coils))

    def poll(self) -> frozenset[int]:
        self._collect_poll(wait=False)
        if self._pending is None:
            if time.monotonic() >= self._read_back_at_s:
                self._pending = self._send(self._read_coils)
            elif self._read_inputs:
                self._pending = self._send(self._read_inputs)
            else:
                # Fails at once if the adapter is unplugged.
                self._line.read()
        return self._closed

    def _command(self, request: Request) -> None:
        # The line carries one speaker at a time.
        self._collect_poll(wait=True)
        self._ask(request)

    def _collect_poll(self, wait: bool) -> None:
        if (exchange := self._pending) is None:
            return
        overdue = time.monotonic() >= exchange.deadline_s
        reply = self._receive(exchange, wait)
        if reply is None and not (wait or overdue):
            return
        self._pending = None
        if reply is None:
            self._missed += 1
            if self._missed > MAX_MISSED_POLLS:
                raise self._silent()
            return
        self._missed = 0
        if exchange.request is self._read_coils:
            self._check_off(reply)
        else:
            self._closed = reply.on

    def _check_off(self, coils: Reply) -> None:
        self._read_back_at_s = time.monotonic() + READ_BACK_S
        if self._locked and self._channel in coils.on:
            raise self._error(
                f"has relay {self._channel} on, though it was switched off. "
                "Check that nothing else controls it, and that no input is linked to it"
            )

    def _ask(self, request: Request) -> Reply:
        reply = self._receive(self._send(request), wait=True)
        if reply is None:
            raise self._silent()
        return reply

    def _send(self, request: Request) -> _Exchange:
        # A late reply to an earlier request must not pass for this one's.
        self._line.read()
        self._line.write(request.frame, undo=self._switch_off.frame)
        return _Exchange(request, time.monotonic() + REPLY_S)

    def _receive(self, exchange: _Exchange, wait: bool) -> Reply | None:
        reply = self._read(exchange, 0.0)
        while wait and reply is None and (left_s := exchange.deadline_s - time.monotonic()) > 0:
            if reply := self._read(exchange, left_s):
                time.sleep(self._silence_s)
        if reply and reply.refusal is not None:
            asked = "inputs" if exchange.request is self._read_inputs else "relay"
            raise self._error(
                f"refused a request for its {asked} (Modbus exception {reply.refusal}). "
                "Check that it is a Waveshare board, with this `channel` and these `inputs`"
            )
        return reply

    def _read(self, exchange: _Exchange, timeout_s: float) -> Reply | None:
        exchange.received = exchange.received[-READ_BYTES:] + self._line.read(timeout_s)
        return exchange.request.find_reply(exchange.received)

    def _silent(self) -> RelayError:
        return self._error(
            "does not answer. Check its power, `address` and `baud`, "
            "and that A and B are not swapped"
        )

    def _error(self, problem: str) -> RelayError:
        return RelayError(f"The Modbus board {self._address} on {self._line.port} {problem}.")
