"""A card reader on an access panel's OSDP bus. The panel decides. Untested on a real panel."""

from __future__ import annotations

import math
import time
from functools import cached_property
from typing import TYPE_CHECKING

from firmware_bridge.board import POLL_S, Board, Card
from firmware_bridge.errors import RelayError
from firmware_bridge.line import Line

if TYPE_CHECKING:
    from firmware_bridge.osdp_session import Answer, Session

KEY_BYTES = 16
INSTALL_KEY = bytes(range(0x30, 0x40))
LISTEN_S = 3.0
COLLECT_S = 0.45
# OSDP's own limit.
ABSENT_S = 8.0


class OsdpReader(Board):
    """Answers the panel only inside its calls. Its session outlasts a closed port."""

    def __init__(self, port: str, address: int, baud: int, key: bytes) -> None:
        self._line, self._address, self._key = Line(port, baud), address, key
        self._called_s = self._secure_s = -math.inf

    def open(self) -> None:
        """Listens for a while, so that a panel can connect although `poll` finds none."""
        if len(self._key) != KEY_BYTES or self._key == INSTALL_KEY:
            raise RelayError(
                "The OSDP key should be 32 hex digits, and not the public default key. "
                "Make one with `openssl rand -hex 16`, and give it to the panel too."
            )
        self._line.open()
        opened_s = time.monotonic()
        while self._secure_s < opened_s and time.monotonic() < opened_s + LISTEN_S:
            self._answer(self._line.read(POLL_S))

    def close(self) -> None:
        self._line.close()

    def unlock(self, seconds: float) -> None:
        raise RelayError("An OSDP reader has no relay. Unlock the door at the panel.")

    def lock(self) -> None:
        """The panel relocks."""

    def poll(self) -> frozenset[int]:
        self._answer(self._line.read())
        if time.monotonic() - self._secure_s <= ABSENT_S:
            return frozenset()
        reader = f"OSDP address {self._address} on {self._line.port}"
        if time.monotonic() - self._called_s <= ABSENT_S:
            raise RelayError(
                f"The panel calls {reader}, but sets up no secure channel. "
                "Switch secure channel on at the panel, with the key from `key_file`."
            )
        raise RelayError(
            f"No panel calls {reader}. Check the panel's power, `address` and `baud`, "
            "and that A and B are not swapped."
        )

    def send_card(self, card: Card) -> bool:
        # A poll that has been waiting may come from a panel that has since gone.
        self._answer(self._line.read())
        deadline_s = time.monotonic() + COLLECT_S
        while self._session.secure:
            received = self._line.read(deadline_s - time.monotonic())
            if time.monotonic() >= deadline_s:
                self._answer(received)
                break
            if self._answer(received, card).holds_card:
                return True
        return False

    @cached_property
    def _session(self) -> Session:
        try:
            from firmware_bridge.osdp_session import Session
        except ImportError as error:
            raise RelayError("OSDP needs libosdp. Run `pip install libosdp==3.2.9`.") from error
        return Session(self._address, self._key)

    def _answer(self, received: bytes, card: Card | None = None) -> Answer:
        answer = self._session.answer(received, card)
        if answer.frame:
            self._line.write(answer.frame)
            self._called_s = time.monotonic()
            if self._session.secure:
                self._secure_s = self._called_s
        return answer
