"""The host's side of the door controller."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from firmware_bridge.board import MAX_PULSE_S, Board, Card, Signal
from firmware_bridge.controller.frames import FrameReader
from firmware_bridge.controller.protocol import (
    BAUD,
    LIFE_S,
    QUIET_S,
    STATUS,
    Command,
    Status,
    request,
)
from firmware_bridge.errors import RelayError
from firmware_bridge.line import Line
from firmware_bridge.wiegand import encode

# Opening the port resets an Arduino, which then waits in its bootloader for up to 2 s.
OPEN_S = 4.0
# Time for the USB bridge to hand over what it kept from before.
FLUSH_S = 0.1
RESEND_S = 0.05
# A request runs out this long before we stop waiting, so that its answer can still arrive.
RETURN_S = 0.05

_SHOW = {
    Signal.GRANTED: Command.SHOW_GRANTED,
    Signal.DENIED: Command.SHOW_DENIED,
    Signal.CLOSER: Command.SHOW_CLOSER,
}


class ControllerBoard(Board):
    def __init__(self, port: str) -> None:
        self._line = Line(port, BAUD)
        self._frames = FrameReader(STATUS.size)
        # The newest status, while the board is open, and when it was read.
        self._status: Status | None = None
        self._status_at = 0.0
        # The status at the last poll, with as many of its changes as have been reported.
        self._polled: Status | None = None
        self._unanswered_since: float | None = None

    def open(self) -> None:
        self.close()
        self._line.open()
        self._status, self._status_at = self._wait_for_report(), time.monotonic()
        self.lock()
        self._polled = self._status

    def close(self) -> None:
        # An unlock whose answer was lost may have been carried out.
        with suppress(RelayError):
            self._send(Command.LOCK)
        self._status = None
        self._line.close()

    def unlock(self, seconds: float) -> None:
        pulse_ms = round(min(max(0.0, seconds), MAX_PULSE_S) * 1000)
        self._carry_out(Command.UNLOCK, pulse_ms.to_bytes(2, "little"))

    def lock(self) -> None:
        self._carry_out(Command.LOCK)

    def send_card(self, card: Card) -> bool:
        self._carry_out(Command.CARD, bytes([card.bits]) + encode(card))
        return True

    def show(self, signal: Signal) -> None:
        self._listen()
        self._send(_SHOW[signal])

    def poll(self) -> frozenset[int]:
        """Sends a heartbeat, and leaves its answer for the next call."""
        status, since = self._listen(), self._unanswered_since
        if since is not None and time.monotonic() - since > QUIET_S:
            raise self._fault("has stopped answering. Check its cable and power")
        self._send(Command.HEARTBEAT)
        self._unanswered_since = since or time.monotonic()
        # After a stall, a press of the exit button may be long past, and must not unlock now.
        if self._polled and status.seconds_after(self._polled) <= QUIET_S:
            status = replace(
                status, changes=bytes(map(_step, self._polled.changes, status.changes))
            )
        self._polled = status
        return status.closed

    def _wait_for_report(self) -> Status:
        """Sends nothing, so that a bootloader, or some other device, is left alone."""
        deadline = time.monotonic() + OPEN_S
        time.sleep(FLUSH_S)
        self._line.read()
        while (left_s := deadline - time.monotonic()) > 0:
            if statuses := self._read(left_s):
                return statuses[-1]
        raise self._fault(
            "does not answer. Check that this is its port, and run `nightgate door flash`"
        )

    def _carry_out(self, command: Command, argument: bytes = b"") -> None:
        """Sends until it is acknowledged. If this raises, no copy can be obeyed any more."""
        expiry = time.monotonic() + LIFE_S
        sequence, sent_at = self._listen().next_sequence, None
        while (now := time.monotonic()) < expiry + RETURN_S:
            if sent_at is None or now - sent_at >= RESEND_S:
                # The status was made before it was read, so this errs on the early side.
                self._send(command, argument, min(LIFE_S, expiry - self._status_at))
                sent_at = now
            if self._listen(min(sent_at + RESEND_S, expiry + RETURN_S) - now).done == sequence:
                return
        raise self._fault("did not confirm a command. Check its cable and power")

    def _send(self, command: Command, argument: bytes = b"", life_s: float = LIFE_S) -> None:
        self._line.write(request(command, argument, self._newest(), life_s))

    def _listen(self, timeout_s: float = 0.0) -> Status:
        for status in self._read(timeout_s):
            if status.boot != self._newest().boot:
                raise self._fault("has restarted. Check its power, and the lock's suppressor diode")
            # A repeated status would show an old press as a new one.
            if status.seconds_after(self._newest()) > 0:
                self._status, self._status_at = status, time.monotonic()
                if status.is_answer:
                    self._unanswered_since = None
        return self._newest()

    def _read(self, timeout_s: float) -> list[Status]:
        bodies = self._frames.feed(self._line.read(timeout_s))
        return [status for body in bodies if (status := Status.read(body))]

    def _newest(self) -> Status:
        if self._status is None:
            raise RelayError(
                f"The door controller on {self._line.port} is not open. Open it first."
            )
        return self._status

    def _fault(self, cause: str) -> RelayError:
        self.close()
        return RelayError(f"The door controller on {self._line.port} {cause}.")


def _step(reported: int, changes: int) -> int:
    """One change a poll, so that a short press is seen. Chatter is never over two polls behind."""
    behind = (changes - reported) % 256
    return changes if behind <= 1 else (changes - 1 - behind % 2) % 256
