"""The `[door]` section."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, model_validator

from edge.config.fields import FilePath
from edge.validation import Strict, check_driver_keys
from firmware_bridge.board import MAX_PULSE_S

Input = Literal["contact", "exit", "tamper", "reader"]
INPUTS: tuple[Input, ...] = ("contact", "exit", "tamper", "reader")

_TIMES = ("unlock_s", "long_unlock_s", "held_open_s", "exit_unlocks")
_KEYS = {
    "lcus": ("port", "channel", *_TIMES[:2]),
    "kmtronic": ("port", "channel", *_TIMES[:2]),
    "waveshare": ("port", "channel", "address", "baud", "inputs", *_TIMES),
    "gpio": ("line", "chip", "active_low", "inputs", *_TIMES),
    "controller": ("port", "wiegand", "facility", "inputs", *_TIMES),
    "osdp": ("port", "key_file", "address", "baud", "wiegand", "facility"),
}
_LAST_INPUT = {"waveshare": 8, "controller": 4}


class InputsConfig(Strict):
    contact: int | None = Field(
        default=None, ge=0, description="The door contact: closed while the door is shut"
    )
    exit: int | None = Field(
        default=None, ge=0, description="The exit button: closed while it is pressed"
    )
    tamper: int | None = Field(
        default=None, ge=0, description="The housing's tamper switch: closed while all is well"
    )
    reader: int | None = Field(
        default=None,
        ge=0,
        description="A card reader's or keypad's relay: closed while it opens the door",
    )
    invert: list[Input] = Field(
        default=[], description="The inputs whose switches work the other way round"
    )

    @property
    def wired(self) -> dict[Input, int]:
        return {name: number for name in INPUTS if (number := getattr(self, name)) is not None}

    def active(self, closed: frozenset[int]) -> frozenset[Input]:
        """Those that are away from rest. A cut wire reads as an open door, or as tampering."""
        return frozenset(
            name
            for name, number in self.wired.items()
            if (number in closed) ^ (name in ("contact", "tamper")) ^ (name in self.invert)
        )


class DoorConfig(Strict):
    driver: Literal["lcus", "kmtronic", "waveshare", "gpio", "controller", "osdp"] = Field(
        description="[The board](wiring.md#boards)"
    )
    port: FilePath | None = Field(
        default=None,
        description="The serial port, best under `/dev/serial/by-path`. For all but gpio",
    )
    channel: int = Field(
        default=1, ge=1, le=8, description="The relay on an lcus, kmtronic or waveshare board"
    )
    address: int = Field(
        default=1, ge=0, le=247, description="The Modbus unit, or the OSDP address (at most 126)"
    )
    baud: Literal[4800, 9600, 19200, 38400, 57600, 115200, 230400] = Field(
        default=9600, description="The RS-485 line's speed, for waveshare and osdp"
    )
    chip: str | None = Field(
        default=None,
        min_length=1,
        description="For gpio: the chip's label or path. By default, the board's pin header",
    )
    line: int | None = Field(default=None, ge=0, description="For gpio: the relay's line")
    active_low: bool = Field(
        default=False, description="For gpio: whether a low line energises the relay"
    )
    wiegand: Literal[26, 34] | None = Field(
        default=None,
        description="The card format. With it, the controller sends card numbers to a panel, and "
        "leaves its relay off for faces. osdp always sends them, by default in 26 bits",
    )
    facility: int = Field(
        default=0, ge=0, le=65535, description="The facility code of cards that name none"
    )
    key_file: FilePath | None = Field(
        default=None, description="For osdp: holds the secure channel's key, as 32 hex digits"
    )
    unlock_s: float = Field(default=3.0, ge=0.1, le=MAX_PULSE_S, description="The pulse")
    long_unlock_s: float = Field(
        default=10.0, ge=0.1, le=MAX_PULSE_S, description="The pulse for people with extra time"
    )
    held_open_s: float = Field(
        default=30.0,
        ge=1,
        le=3600,
        description="A door that stays open for longer raises an alarm. Doubled for extra time",
    )
    exit_unlocks: bool = Field(
        default=True,
        description="If false, the exit button only keeps the opening from counting as forced",
    )
    inputs: InputsConfig = Field(
        default=InputsConfig(),
        description="Each switch's number on the board: 1 to 8 on a waveshare, 1 to 4 on the "
        "controller, or a gpio line",
    )

    @model_validator(mode="after")
    def _keys_suit_the_driver(self) -> DoorConfig:
        check_driver_keys(self, self.driver, _KEYS[self.driver], 2 if self.driver == "osdp" else 1)
        if self.address > 126 if self.driver == "osdp" else self.address == 0:
            raise ValueError("address should be 1 to 247 for Modbus, and 0 to 126 for OSDP")
        if len(set(self.lines)) < len(self.lines):
            raise ValueError("each input, and the relay's line, needs a number of its own")
        last = _LAST_INPUT.get(self.driver)
        if last and not all(1 <= number <= last for number in self.lines):
            raise ValueError(f"the {self.driver} driver's inputs are numbered 1 to {last}")
        return self

    @property
    def lines(self) -> list[int]:
        return [each for each in (self.line, *self.inputs.wired.values()) if each is not None]

    @property
    def card_bits(self) -> Literal[26, 34] | None:
        """Set if a panel decides, and we are one of its readers."""
        return self.wiegand or (26 if self.driver == "osdp" else None)
