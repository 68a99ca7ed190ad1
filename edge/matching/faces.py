"""Many faces of one band, as rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.values import KINDS, Band, Enrolled, Faceprint, Floats


@dataclass(frozen=True)
class Faces:
    band: Band
    people: Floats
    """Whose each row is, by id."""
    rows: Faceprint

    @staticmethod
    def of(faces: Iterable[Enrolled], band: Band) -> Faces:
        chosen = [face for face in faces if face.band == band]
        rows = {kind: np.array([face.faceprint[kind] for face in chosen]) for kind in KINDS[band]}
        return Faces(band, np.array([face.person.id for face in chosen], str), rows)

    def __len__(self) -> int:
        return len(self.people)

    def among(self, people: Sequence[str] | Floats) -> Faces:
        wanted = np.isin(self.people, people)
        return Faces(self.band, self.people[wanted], {k: v[wanted] for k, v in self.rows.items()})

    def same_person(self, others: Faces) -> Floats:
        """A row for each of these, and a column for each of the others."""
        _, numbers = np.unique(np.concatenate([self.people, others.people]), return_inverse=True)
        return np.asarray(numbers[: len(self), None] == numbers[len(self) :])
