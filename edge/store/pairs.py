"""Sealed faces of enrolled people in both bands at once, for calibration."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from edge.store.database import Database
from edge.store.vault import Vault
from edge.values import BANDS, Band, Image, Person

# About 50 MB. Past either limit the oldest go.
MAX_PAIRS, MAX_FOR_A_PERSON = 2000, 8


def add(database: Database, vault: Vault, person: Person, crops: Mapping[Band, Image]) -> None:
    """Keeps nothing of a person who has been erased meanwhile."""
    sealed = [vault.seal_picture(crops[band], _label(band, person.id)) for band in BANDS]
    database.execute(
        "INSERT INTO pairs (person_id, vis, nir) SELECT id, ?, ? FROM people WHERE id = ?",
        (*sealed, person.id),
    )
    older = "ORDER BY id DESC LIMIT -1 OFFSET ?"
    database.execute(
        f"DELETE FROM pairs WHERE id IN (SELECT id FROM pairs WHERE person_id = ? {older})",
        (person.id, MAX_FOR_A_PERSON),
    )
    database.execute(f"DELETE FROM pairs WHERE id IN (SELECT id FROM pairs {older})", (MAX_PAIRS,))


def load(database: Database, vault: Vault) -> Iterator[tuple[Person, Band, Image]]:
    # Fetched at once, because an open read would hold up an erasure while they are embedded.
    rows = database.execute(
        "SELECT person_id, name, vis, nir FROM pairs JOIN people ON people.id = person_id"
    ).fetchall()
    for owner, name, *sealed in rows:
        for band, picture in zip(BANDS, sealed, strict=True):
            yield Person(owner, name), band, vault.open_picture(picture, _label(band, owner))


def remove_all(database: Database) -> int:
    return database.execute("DELETE FROM pairs").rowcount


def remove_of(database: Database, person: Person) -> None:
    database.execute("DELETE FROM pairs WHERE person_id = ?", (person.id,))


def _label(band: Band, owner: str) -> str:
    return f"{band} half of a pair of {owner}"
