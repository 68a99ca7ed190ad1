"""Each person's sealed embeddings and crops."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from edge.store.database import Database
from edge.store.vault import Vault
from edge.values import Band, Enrolled, Floats, Image, Person, Template

_FLOAT = np.dtype("<f4")


def add(database: Database, vault: Vault, person: Person, template: Template, model: str) -> None:
    embedding = _seal_embedding(vault, template.embedding, person.id, template.band)
    added = database.execute(
        "INSERT INTO templates (person_id, band, model, embedding) VALUES (?, ?, ?, ?)",
        (person.id, template.band, model, embedding),
    )
    png = cv2.imencode(".png", template.crop)[1].tobytes()
    sealed = vault.seal(png, _label("crop", person.id, template.band))
    database.execute("INSERT INTO crops VALUES (?, ?)", (added.lastrowid, sealed))


def load(database: Database, vault: Vault, model: str) -> list[Enrolled]:
    """Only those that `model` made: embeddings of two models cannot be compared."""
    rows = database.execute(
        "SELECT person_id, name, band, embedding FROM templates "
        "JOIN people ON people.id = person_id WHERE model = ?",
        (model,),
    )
    return [
        Enrolled(
            Person(owner, name),
            band,
            np.frombuffer(vault.open(sealed, _label("embedding", owner, band)), _FLOAT),
        )
        for owner, name, band, sealed in rows
    ]


def remake_stale(
    database: Database, vault: Vault, model: str, embed: Callable[[Image, Band], Floats]
) -> None:
    """Embeds again, from its crop, each template that another model made."""
    stale = database.execute("SELECT id FROM templates WHERE model != ?", (model,)).fetchall()
    for (number,) in stale:
        for owner, band, sealed in database.execute(
            "SELECT person_id, band, picture FROM templates "
            "JOIN crops ON template_id = id WHERE id = ?",
            (number,),
        ).fetchall():
            png = np.frombuffer(vault.open(sealed, _label("crop", owner, band)), np.uint8)
            embedding = embed(np.asarray(cv2.imdecode(png, cv2.IMREAD_COLOR)), band)
            database.execute(
                "UPDATE templates SET model = ?, embedding = ? WHERE id = ?",
                (model, _seal_embedding(vault, embedding, owner, band), number),
            )


def _seal_embedding(vault: Vault, embedding: Floats, owner: str, band: Band) -> bytes:
    return vault.seal(embedding.astype(_FLOAT).tobytes(), _label("embedding", owner, band))


def _label(kind: str, owner: str, band: Band) -> str:
    return f"{band} {kind} of {owner}"
