"""A heavy job, as a page follows it."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Outcome:
    summary: str
    failed: bool = False
    lists: dict[str, list[str]] = field(default_factory=dict)
    """Lines, under their headings."""
    person_id: str | None = None
    """Whose page to go to."""
    previewed: str = ""
    """What a preview showed, to be sent back with the real thing."""


@dataclass
class Job:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    progress: tuple[int, int] | None = None
    """So many done, of so many."""
    outcome: Outcome | None = None

    def note(self, progress: tuple[int, int]) -> None:
        self.progress = progress


class Jobs(Protocol):
    latest: Job | None

    def start(self, task: Callable[..., Outcome], *arguments: object, then: ExitStack) -> Job:
        """Runs a method of `Tasks` in another process. `then` is closed however that goes."""

    def forget_erased(self) -> None:
        """Drops the outcome, which holds names, if anyone was erased since its job began."""
