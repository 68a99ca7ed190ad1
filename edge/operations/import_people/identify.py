"""Whom a row means, as far as can be told without looking at a face."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from edge.operations.directory import holder_of
from edge.operations.import_people.row import Row
from edge.store import erased, people
from edge.store.database import Database
from edge.store.people import Listing
from edge.store.spelling import plain_words

# Strangers share these.
_COMMON = {"mr", "mrs", "ms", "miss", "dr", "prof", "jr", "sr", "de", "del", "der", "den", "la"}
_COMMON |= {"le", "da", "di", "dos", "van", "von", "al", "el", "bin", "binti", "ibn"}


@dataclass(frozen=True)
class Candidates:
    people: list[Listing]
    by: Literal["id", "photo", "name"]
    warning: str | None = None


def identify(database: Database, row: Row, read_photos: bool = True) -> Candidates:
    """Unless `read_photos`, they are read only to tell namesakes apart."""
    own = people.get(database, row.own_id.lower()) if row.own_id else None
    if holder := own or (row.external_id and holder_of(database, row.external_id)):
        return Candidates([holder], "id")
    named, warning = people.ever_called(database, row.label), None
    if row.external_id:
        alike = people.with_id_like(database, row.external_id)
        same = [each for each in alike if each in named]
        if alike:
            other, verdict = (same or alike)[0], "Taken as them" if same else "Check the row"
            warning = (
                f"The id {row.external_id} differs only in leading zeros from {other.name}'s "
                f"{other.external_id}. {verdict}. Format the column as text to keep the zeros."
            )
        if len(same) == 1:
            return Candidates(same, "id", warning)
        named = [each for each in named if not each.external_id] + ([] if row.name else alike)
    elif not named and (holder := holder_of(database, row.label)):
        # A file or folder that is called by an id with no digit in it.
        named = [holder]
    if len(named) > (not read_photos):
        files = set(row.digests.values())
        shown = [each for each in named if files & people.digests(database, each.person)]
        if len(shown) == 1:
            return Candidates(shown, "photo", warning)
    return Candidates(named, "name", warning)


def is_called(row: Row, who: Listing) -> bool:
    return not row.name or plain_words(row.name) == plain_words(who.name)


def name_fits(database: Database, row: Row, who: Listing) -> bool:
    """Whether a row that has their id is theirs, with no new photo to show it."""
    is_unnamed = who.name.casefold() == (who.external_id or "").casefold()
    if is_called(row, who) or is_unnamed or (row.own_id or "").lower() == who.id:
        return True
    shared = set(plain_words(row.name)) & set(plain_words(who.name)) - _COMMON
    is_free = all(each.id == who.id for each in people.ever_called(database, row.name))
    if is_free and any(len(word) > 1 or not word.isascii() for word in shared):
        return True
    return bool(who.photos and set(row.digests.values()) & people.digests(database, who.person))


def was_erased(database: Database, row: Row) -> bool:
    ids = [row.external_id or row.label, *filter(None, [row.own_id])]
    has_both = bool(row.external_id and row.name)
    return erased.includes(
        database, erased.Traits(ids, [row.label], list(row.digests.values()), has_both)
    )
