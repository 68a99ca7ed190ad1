"""What became of one row."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from edge.values import Person

Outcome = Literal["added", "updated", "unchanged", "suspended", "skipped", "refused"]


@dataclass
class Result:
    where: str
    name: str
    outcome: Outcome = "refused"
    person: Person | None = None
    photos_added: int = 0
    changed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A row that is not refused has them too, if one of its photos is unusable."""
    notes: list[str] = field(default_factory=list)
    needs_photo: bool = False
    locked_out: bool = False
    """They are enrolled, and have no photo at all."""
