"""Each mode's site adaptation, and the sealed samples that it was made and tested on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from edge.store.database import Database
from edge.store.vault import Arrays, Vault
from edge.values import BANDS, Band, Floats, Mode, Person


@dataclass(frozen=True)
class Commission:
    mode: Mode
    model: str
    heads: Mapping[Band, Floats]
    passed: bool
    failed_model: str | None = None


def save(database: Database, vault: Vault, commission: Commission) -> None:
    """Keeps the mode's samples, if it has any."""
    mode = commission.mode
    heads = _seal(
        vault, {str(band): head for band, head in commission.heads.items()}, "heads", mode
    )
    database.execute(
        "INSERT INTO commissions VALUES (?, ?, ?, ?, ?) ON CONFLICT (mode) DO UPDATE SET "
        "model = excluded.model, heads = excluded.heads, passed = excluded.passed, "
        "failed_model = excluded.failed_model",
        (mode, commission.model, heads, commission.passed, commission.failed_model),
    )


def load(database: Database, vault: Vault) -> list[Commission]:
    found = []
    for mode, model, sealed, passed, failed in database.execute("SELECT * FROM commissions"):
        arrays = _open(vault, sealed, "heads", mode)
        heads = {band: arrays[band] for band in BANDS if band in arrays}
        found.append(Commission(mode, model, heads, bool(passed), failed))
    return found


def models(database: Database) -> set[str]:
    """The liveness versions that some mode runs."""
    return {model for (model,) in database.execute("SELECT model FROM commissions")}


def remove(database: Database, mode: Mode) -> None:
    database.execute("DELETE FROM commissions WHERE mode = ?", (mode,))


def add_samples(
    database: Database, vault: Vault, mode: Mode, samples: Iterable[tuple[Arrays, Arrays]]
) -> None:
    """Each is a face to recognise it by, and its frames."""
    rows = (
        (mode, _seal(vault, face, "face", mode), _seal(vault, frames, "frames", mode))
        for face, frames in samples
    )
    database.executemany("INSERT INTO samples (mode, face, frames) VALUES (?, ?, ?)", rows)


def sample_frames(database: Database, vault: Vault, mode: Mode) -> Iterator[Arrays]:
    rows = database.execute("SELECT frames FROM samples WHERE mode = ? ORDER BY id", (mode,))
    return (_open(vault, sealed, "frames", mode) for (sealed,) in rows)


def faces(database: Database, vault: Vault) -> dict[int, Arrays]:
    rows = database.execute("SELECT id, mode, face FROM samples")
    return {number: _open(vault, sealed, "face", mode) for number, mode, sealed in rows}


def update_face(database: Database, vault: Vault, number: int, face: Arrays) -> None:
    (mode,) = database.execute("SELECT mode FROM samples WHERE id = ?", (number,)).fetchone()
    sealed = _seal(vault, face, "face", mode)
    database.execute("UPDATE samples SET face = ? WHERE id = ?", (sealed, number))


def link(database: Database, number: int, person: Person) -> None:
    database.execute("INSERT OR IGNORE INTO likenesses VALUES (?, ?)", (person.id, number))


def _seal(vault: Vault, arrays: Arrays, kind: str, mode: Mode) -> bytes:
    return vault.seal_arrays(arrays, f"commissioning {kind} of mode {mode}")


def _open(vault: Vault, sealed: bytes, kind: str, mode: Mode) -> Arrays:
    return vault.open_arrays(sealed, f"commissioning {kind} of mode {mode}")
