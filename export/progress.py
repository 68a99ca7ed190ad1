"""Progress for long steps: a bar on a terminal, and one line a step in a log."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def progress(items: Sequence[T], description: str) -> Iterable[T]:
    return track(items, description, console=Console(stderr=True), disable=not items)
