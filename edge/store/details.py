"""What an event can say. Its JSON Schema is made from this."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from edge.values import Mode


class Details(TypedDict, total=False):
    reason: Annotated[str, Field(description="What happened, or why")]
    terminal: Annotated[str, Field(description="The terminal's id")]
    clock_trusted: Annotated[bool, Field(description="Whether `time` can be believed")]
    replayed: Annotated[bool, Field(description="Whether the frames came from a recording")]
    message: Annotated[str, Field(description="For an operator: the cause, and any fix")]

    decision: Literal["granted", "denied"]
    hint: Annotated[str, Field(description="For the person at the gate")]
    mode: Mode
    armed: Annotated[bool, Field(description="Whether that mode may unlock")]
    unlocked: Annotated[bool, Field(description="Whether our relay was really switched on")]
    card_sent: Annotated[bool, Field(description="Whether the card number went to the panel")]

    by: Annotated[str, Field(description="Who did it")]
    how: str
    count: int
    modes: list[Mode]
    passed: bool
    refitted: bool
    bundle: str
    command: Annotated[str, Field(description="The id of the fleet command")]
