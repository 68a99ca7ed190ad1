"""Orders that shut people out. The running terminal obeys them even if the disk refuses them."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from edge.config import Config
from edge.errors import NightgateError, StoreError
from edge.operations.control import ask

Action = Literal["latch", "disarming", "suspension", "erasure"]


class Order(NamedTuple):
    action: Action
    target: str
    """A latch, a mode or a person's id."""


def unsaved_notice(orders: Iterable[Order]) -> str:
    """It names nobody, since the log outlives an erasure."""
    kinds = sorted({each.target if each.action == "latch" else each.action for each in orders})
    return (
        f"In force, but not saved: {', '.join(kinds)}. The terminal saves it once the disk takes "
        "writes. A restart before then would undo it."
    )


@contextmanager
def even_if_unsaved(config: Config, *orders: Order) -> Iterator[None]:
    """Put it around their saving. If that fails it still raises, and says what is in force."""
    try:
        yield
    except (StoreError, sqlite3.Error) as error:
        try:
            ask(config, "hold", orders=orders)
        except NightgateError:
            raise error from None
        raise StoreError(f"{unsaved_notice(orders)} The cause: {error}") from error
