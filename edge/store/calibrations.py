"""The site's calibrations of the matcher. The newest is in force."""

from __future__ import annotations

from dataclasses import dataclass

from edge.store.database import Database
from edge.store.vault import Arrays, Vault


@dataclass(frozen=True)
class Calibration:
    number: int
    model: str
    arrays: Arrays


def add(database: Database, vault: Vault, model: str, arrays: Arrays) -> None:
    sealed = vault.seal_arrays(arrays, _label(model))
    database.execute("INSERT INTO calibrations (model, arrays) VALUES (?, ?)", (model, sealed))


def newest(database: Database, vault: Vault) -> Calibration | None:
    row = database.execute("SELECT * FROM calibrations ORDER BY id DESC LIMIT 1").fetchone()
    return row and Calibration(row[0], row[1], vault.open_arrays(row[2], _label(row[1])))


def count(database: Database) -> int:
    return int(database.execute("SELECT count(*) FROM calibrations").fetchone()[0])


def remove_newest(database: Database) -> None:
    database.execute("DELETE FROM calibrations WHERE id = (SELECT max(id) FROM calibrations)")


def _label(model: str) -> str:
    return f"calibration of matcher {model}"
