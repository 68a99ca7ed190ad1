"""What the matcher learns from and is tested on: people's aligned faces, in both bands."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from edge.values import Band, Image
from export.datasets.split import Part


@dataclass(frozen=True, eq=False)
class Face:
    person: str
    band: Band
    picture: Path
    """What it was made from. A probe must never meet its own picture in a gallery."""
    crop: Image = field(repr=False)


class Corpus(Protocol):
    name: str
    simulated: bool

    def faces(self, part: Part, band: Band) -> list[Face]:
        """No person is in two parts."""

    def training_pair(self, rng: np.random.Generator) -> tuple[Image, Image]:
        """A NIR face and a visible one of the same person, which do not lie exactly alike."""


def first_of_each(faces: list[Face], count: int = 1) -> dict[str, list[Face]]:
    """By person. Those who have fewer are left out."""
    found: dict[str, list[Face]] = {}
    for face in faces:
        found.setdefault(face.person, []).append(face)
    return {person: own[:count] for person, own in found.items() if len(own) >= count}
