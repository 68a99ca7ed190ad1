"""A corpus's faces as one embedder sees them. No embedding is made twice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edge.matching.embed import Embedder, Probe
from edge.matching.faces import Faces
from edge.values import KINDS, Enrolled, Floats, Kind, Person
from export.datasets.faces import Face
from export.progress import progress

# Fewer take about a second, and a report would print dozens of such bars.
BAR_FROM = 500


class Prints:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._probes: dict[Face, Probe] = {}

    def probe(self, face: Face) -> Probe:
        if face not in self._probes:
            self._probes[face] = self._embedder.probe({face.band: face.crop})
        return self._probes[face]

    def enrolled(self, face: Face) -> Enrolled:
        person = Person(face.person, face.person)
        return Enrolled(person, face.band, self.probe(face).with_mirror_image)

    def rows(self, faces: Sequence[Face], *kinds: Kind, mirrored: bool = False) -> Faces:
        """Of faces in one band: these kinds of embedding, or all. Templates are `mirrored`."""
        band = faces[0].band
        probes = [self.probe(f).with_mirror_image if mirrored else self.probe(f) for f in faces]
        rows = {kind: _embed(probes, kind) for kind in kinds or KINDS[band]}
        return Faces(band, np.array([face.person for face in faces]), rows)


def _embed(probes: list[Probe], kind: Kind) -> Floats:
    each = progress(probes, f"Embedding ({kind})") if len(probes) >= BAR_FROM else probes
    return np.array([probe[kind] for probe in each])
