"""The site's calibrations of the matcher. The newest is in force."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from edge.store.database import Database
from edge.store.vault import Arrays, Vault
from edge.values import Person


@dataclass(frozen=True)
class Calibration:
    rises: Mapping[str, float]
    model: str | None = None
    refit: Arrays | None = None
    """None, though there is a model, once one of its people is erased."""
    people: Sequence[str] = ()


def add(database: Database, vault: Vault, calibration: Calibration) -> None:
    refit, model = calibration.refit, calibration.model
    added = database.execute(
        "INSERT INTO calibrations (rises, model, refit) VALUES (?, ?, ?)",
        (json.dumps(calibration.rises), model, refit and vault.seal_arrays(refit, _label(model))),
    )
    rows = [(person, added.lastrowid) for person in calibration.people]
    database.executemany("INSERT INTO refit_people VALUES (?, ?)", rows)


def newest(database: Database, vault: Vault) -> Calibration | None:
    row = database.execute("SELECT * FROM calibrations ORDER BY id DESC LIMIT 1").fetchone()
    if row is None:
        return None
    number, rises, model, sealed = row
    people = database.execute(
        "SELECT person_id FROM refit_people WHERE calibration_id = ?", (number,)
    )
    refit = sealed and vault.open_arrays(sealed, _label(model))
    return Calibration(json.loads(rises), model, refit, [person for (person,) in people])


def count(database: Database) -> int:
    return int(database.execute("SELECT count(*) FROM calibrations").fetchone()[0])


def remove_newest(database: Database) -> None:
    database.execute("DELETE FROM calibrations WHERE id = (SELECT max(id) FROM calibrations)")


def erase_refits_of(database: Database, person: Person) -> bool:
    """Returns whether the one in force was among them."""
    in_force = database.execute(
        "SELECT 1 FROM refit_people JOIN calibrations ON id = calibration_id "
        "WHERE person_id = ? AND refit IS NOT NULL AND id = (SELECT max(id) FROM calibrations)",
        (person.id,),
    ).fetchone()
    database.execute("DELETE FROM refit_people WHERE person_id = ?", (person.id,))
    return in_force is not None


def _label(model: str | None) -> str:
    return f"refit of matcher {model}"
