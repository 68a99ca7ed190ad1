"""Each person's sealed embeddings and crops."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from edge.errors import StoreError
from edge.fleet.messages import Photo
from edge.store.database import Database
from edge.store.vault import Vault
from edge.values import KINDS, Band, Enrolled, Faceprint, Image, Person, Template

_FLOAT = np.dtype("<f4")


def add(database: Database, vault: Vault, person: Person, template: Template, model: str) -> None:
    add_photo(database, vault, person, as_photo(template, model))


def as_photo(template: Template, model: str) -> Photo:
    band, png = template.band, cv2.imencode(".png", template.crop)[1].tobytes()
    return Photo(band=band, embedding=_packed(template.faceprint, band), crop=png, model=model)


def add_photo(database: Database, vault: Vault, person: Person, photo: Photo) -> None:
    embedding = vault.seal(photo.embedding, _label("embedding", person.id, photo.band))
    added = database.execute(
        "INSERT INTO templates (person_id, band, model, embedding) VALUES (?, ?, ?, ?)",
        (person.id, photo.band, photo.model, embedding),
    )
    sealed = vault.seal(photo.crop, _label("crop", person.id, photo.band))
    database.execute("INSERT INTO crops VALUES (?, ?)", (added.lastrowid, sealed))


def photos_of(database: Database, vault: Vault, person: Person) -> dict[int, Photo]:
    """By the template's number."""
    rows = database.execute(
        "SELECT id, band, model, embedding, picture FROM templates "
        "JOIN crops ON template_id = id WHERE person_id = ?",
        (person.id,),
    )
    return {
        number: Photo(
            band=band,
            model=model,
            embedding=vault.open(embedding, _label("embedding", person.id, band)),
            crop=vault.open(crop, _label("crop", person.id, band)),
        )
        for number, band, model, embedding, crop in rows
    }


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
        Enrolled(Person(owner, name), band, open_faceprint(vault, sealed, owner, band))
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


def unpacked(embedding: bytes, band: Band) -> Faceprint:
    values = np.frombuffer(embedding, _FLOAT)
    return dict(zip(KINDS[band], values.reshape(len(KINDS[band]), -1), strict=True))


def is_embedding(embedding: bytes, band: Band, width: int) -> bool:
    if len(embedding) != len(KINDS[band]) * width * _FLOAT.itemsize:
        return False
    # Its length is 1, so this leaves room. NaN fails it.
    return bool((abs(np.frombuffer(embedding, _FLOAT)) < 2).all())


def _packed(faceprint: Faceprint, band: Band) -> bytes:
    """The band's kinds of embedding, one after the other."""
    return np.array([faceprint[kind] for kind in KINDS[band]], _FLOAT).tobytes()


def _seal(vault: Vault, faceprint: Faceprint, owner: str, band: Band) -> bytes:
    return vault.seal(_packed(faceprint, band), _label("embedding", owner, band))


def open_faceprint(vault: Vault, sealed: bytes, owner: str, band: Band) -> Faceprint:
    return unpacked(vault.open(sealed, _label("embedding", owner, band)), band)


def _label(kind: str, owner: str, band: Band) -> str:
    return f"{band} {kind} of {owner}"
