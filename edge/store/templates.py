"""Each person's sealed embeddings and crops."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from edge.errors import StoreError
from edge.store.database import Database
from edge.store.vault import Vault
from edge.values import KINDS, Band, Enrolled, Faceprint, Image, Person, Template

_FLOAT = np.dtype("<f4")


def add(database: Database, vault: Vault, person: Person, template: Template, model: str) -> None:
    embedding = _seal(vault, template.faceprint, person.id, template.band)
    added = database.execute(
        "INSERT INTO templates (person_id, band, model, embedding) VALUES (?, ?, ?, ?)",
        (person.id, template.band, model, embedding),
    )
    sealed = vault.seal_picture(template.crop, _label("crop", person.id, template.band))
    database.execute("INSERT INTO crops VALUES (?, ?)", (added.lastrowid, sealed))


def load(database: Database, vault: Vault, model: str, since: int = -1) -> list[Enrolled]:
    """All or an error: embeddings of two models cannot be compared, and nobody may be left out.

    With `since`, only the people who changed after that revision.
    """
    rows = database.execute(
        "SELECT person_id, name, band, embedding, model FROM people "
        "CROSS JOIN templates ON people.id = person_id WHERE version > ?",
        (since,),
    ).fetchall()
    if any(row[-1] != model for row in rows):
        raise StoreError("Another Nightgate, with other models, is changing the people. Try again.")
    return [
        Enrolled(Person(owner, name), band, _open(vault, sealed, owner, band))
        for owner, name, band, sealed, _ in rows
    ]


def owners(database: Database) -> set[str]:
    return {owner for (owner,) in database.execute("SELECT person_id FROM templates")}


def removals(database: Database) -> int:
    """How many were ever removed."""
    return int(database.execute("SELECT removals FROM revision").fetchone()[0])


def crops_of(database: Database, vault: Vault, person: Person) -> dict[int, Image]:
    """By the template's number."""
    rows = database.execute(
        "SELECT id, band, picture FROM templates "
        "JOIN crops ON template_id = id WHERE person_id = ?",
        (person.id,),
    )
    return {
        number: vault.open_picture(sealed, _label("crop", person.id, band))
        for number, band, sealed in rows
    }


def remove(database: Database, number: int) -> None:
    database.execute("DELETE FROM templates WHERE id = ?", (number,))


def remake_stale(
    database: Database, vault: Vault, model: str, embed: Callable[[Image, Band], Faceprint]
) -> None:
    """Embeds again, from its crop, each template that another model made."""
    stale = database.execute("SELECT id FROM templates WHERE model != ?", (model,)).fetchall()
    for (number,) in stale:
        for owner, band, sealed in database.execute(
            "SELECT person_id, band, picture FROM templates "
            "JOIN crops ON template_id = id WHERE id = ?",
            (number,),
        ).fetchall():
            faceprint = embed(vault.open_picture(sealed, _label("crop", owner, band)), band)
            database.execute(
                "UPDATE templates SET model = ?, embedding = ? WHERE id = ?",
                (model, _seal(vault, faceprint, owner, band), number),
            )


def _seal(vault: Vault, faceprint: Faceprint, owner: str, band: Band) -> bytes:
    """The band's kinds of embedding, one after the other."""
    rows = np.array([faceprint[kind] for kind in KINDS[band]], _FLOAT)
    return vault.seal(rows.tobytes(), _label("embedding", owner, band))


def _open(vault: Vault, sealed: bytes, owner: str, band: Band) -> Faceprint:
    values = np.frombuffer(vault.open(sealed, _label("embedding", owner, band)), _FLOAT)
    return dict(zip(KINDS[band], values.reshape(len(KINDS[band]), -1), strict=True))


def _label(kind: str, owner: str, band: Band) -> str:
    return f"{band} {kind} of {owner}"
