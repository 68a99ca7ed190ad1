"""What a running terminal says of itself: to `nightgate status`, the console and the fleet."""

from __future__ import annotations

from pydantic import BaseModel, Field

from edge.config.door import Input
from edge.operations.clock import Source
from edge.values import Band, Latch, Mode


class DoorStatus(BaseModel):
    driver: str
    on_panel: bool = Field(description="Whether a panel has the lock, whose state is then unknown")
    connected: bool = Field(description="Whether the board is there")
    unlocked: bool = Field(description="Whether our relay is on")
    inputs: dict[Input, bool] = Field(
        description="For each wired input that can be read: whether the door is open, the exit "
        "button pressed, the housing open, or the card reader unlocking"
    )
    forced_open: bool
    held_open: bool


class State(BaseModel):
    """The part that changes seldom, and matters at once."""

    armed: dict[Mode, str] = Field(description="The modes that may unlock, and how each came to")
    latches: list[Latch] = Field(description="Each stops all entry until it is lifted")
    door: DoorStatus | None
    faults: dict[str, str] = Field(description="The message of each that is not over, by reason")
    clock: Source | None = Field(description="What vouches for the time, if anything does")


class Status(State):
    terminal: str
    time: str = Field(description="UTC, as the terminal has it")
    time_zone: str
    version: str
    bundle: str = Field(description="Which liveness and matching models run")
    uptime_s: int
    people: int
    modes: list[Mode] = Field(description="Those that the configured cameras can be in")
    frame_rates: dict[Band, float] = Field(description="Frames a second from each camera")
    stage_ms: dict[str, float] = Field(description="The median of each stage's last 100 runs")
    decisions: dict[str, int] = Field(description="Since the start, by reason")
    backlog: int | None = Field(description="Events that wait for the broker. Null if unreadable")
    disk_free_mb: int
    temperature_c: float | None
    throttled: bool | None = Field(description="Whether heat or a weak supply slows the board")
