"""Gathering one person's rows from every table."""

from __future__ import annotations

from edge.store import consents, pairs, people, templates, terms
from edge.store.database import Database
from edge.store.vault import Vault
from edge.values import Band, Faceprint, Image, Person


def record(database: Database, vault: Vault, person: Person) -> dict[str, object]:
    found = database.execute(
        "SELECT id, name, first_folded_name AS earlier_name, external_id, added, last_seen, "
        "(SELECT count(*) FROM likenesses WHERE person_id = id) AS commissioning_samples, "
        "(SELECT count(*) FROM refit_people WHERE person_id = id) AS calibrations "
        "FROM people LEFT JOIN activity ON person_id = id WHERE id = ?",
        (person.id,),
    )
    columns = [column[0] for column in found.description]
    return dict(zip(columns, found.fetchone(), strict=True)) | {
        "access": terms.of(database, person),
        "consents": consents.of(database, person),
        "imported_files_sha256": sorted(people.digests(database, person)),
        "templates": [
            {"model": model, "band": band, "embeddings": {k: v.tolist() for k, v in face.items()}}
            for model, band, face in _faceprints(database, vault, person)
        ],
    }


def pictures(database: Database, vault: Vault, person: Person) -> dict[str, Image]:
    """By a name for each file. Commissioning samples are left out: they may show a look-alike."""
    crops = templates.crops_of(database, vault, person)
    halves = [(band, face) for owner, band, face in pairs.load(database, vault) if owner == person]
    return {f"photos/{number}": crop for number, crop in crops.items()} | {
        f"pairs/{number // 2 + 1}-{band}": face for number, (band, face) in enumerate(halves)
    }


def _faceprints(
    database: Database, vault: Vault, person: Person
) -> list[tuple[str, Band, Faceprint]]:
    select = "SELECT model, band, embedding FROM templates WHERE person_id = ? ORDER BY id"
    return [
        (model, band, templates.open_faceprint(vault, sealed, person.id, band))
        for model, band, sealed in database.execute(select, (person.id,))
    ]
