"""The one interface to every kind of door hardware."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from firmware_bridge.errors import RelayError

MAX_PULSE_S = 30.0
POLL_S = 0.05


class Signal(Enum):
    """What the person at the gate is shown."""

    GRANTED = "granted"
    DENIED = "denied"
    CLOSER = "come_closer"


@dataclass(frozen=True)
class Card:
    facility: int
    number: int
    bits: Literal[26, 34]


class Board(ABC):
    """Used by one thread. No call takes over half a second, but for `open`.

    Any call may raise `RelayError`. The caller then closes the board, and opens it again later.
    Nothing that was asked for before that is ever sent afterwards.
    """

    @abstractmethod
    def open(self) -> None:
        """Opens the device by its name, and switches the relay off. Never on."""

    @abstractmethod
    def close(self) -> None:
        """Never raises, and does nothing if the board is not open."""

    @abstractmethod
    def unlock(self, seconds: float) -> None:
        """Returns once the relay is on, as far as the board can tell.

        A board with a timer ends the pulse by itself. The caller ends it too, with `lock`.
        """

    @abstractmethod
    def lock(self) -> None: ...

    @abstractmethod
    def poll(self) -> frozenset[int]:
        """Called every `POLL_S`. Checks that the board is there, and returns its closed inputs."""

    def send_card(self, card: Card) -> bool:
        """Whether the card went to the panel. If not, it never will."""
        raise RelayError("This board cannot send card numbers. Use the controller, or OSDP.")

    def show(self, signal: Signal) -> None:  # noqa: B027 - most boards have no light or buzzer
        """Returns at once."""
