"""Telling whether someone was erased, without keeping who they were."""

from __future__ import annotations

import hmac
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from edge.store.database import Database
from edge.store.spelling import plain_words


@dataclass(frozen=True)
class Traits:
    """What a list can know a person by."""

    ids: Sequence[str]
    names: Sequence[str]
    digests: Sequence[str]
    has_external_id: bool


def remember(database: Database, who: Traits) -> None:
    marks = _marks(database, who, ["name beside an id" if who.has_external_id else "name"])
    database.executemany("INSERT OR IGNORE INTO erased VALUES (?)", marks)


def includes(database: Database, who: Traits) -> bool:
    """A namesake is someone else only if both have ids, which differ."""
    kinds = ["name"] if who.has_external_id else ["name", "name beside an id"]
    select = "SELECT 1 FROM erased WHERE mark = ?"
    return any(database.execute(select, mark).fetchone() for mark in _marks(database, who, kinds))


def _marks(database: Database, who: Traits, name_kinds: Iterable[str]) -> list[tuple[bytes]]:
    (key,) = database.execute("SELECT key FROM erased_key").fetchone()
    # `Lovelace, Ada` and ada_lovelace.jpg are her too.
    names = [" ".join(sorted(plain_words(name))) for name in who.names]
    texts = [f"{kind}:{name}" for kind in name_kinds for name in names]
    texts += [f"id:{each.lstrip('0')}" for each in who.ids]
    texts += [f"photo:{digest}" for digest in who.digests]
    return [(hmac.digest(key, text.casefold().encode(), "sha256"),) for text in texts]
