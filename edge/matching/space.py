"""How two faces are compared, and how high strangers then score.

Within a band, their embeddings are compared as they are, less the mean face. Hallucination and the
low-rank transform serve only to cross the bands: they make real NIR faces less like themselves.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from edge.bundle.loader import Bundle
from edge.bundle.manifest import BandPair, Tail
from edge.matching.embed import unit_length
from edge.matching.faces import Faces
from edge.matching.thresholds import band_pair, similarity_at
from edge.values import Band, Faceprint, Floats

PLAINLY_ONE_FACE_RATE = 1e-6


@dataclass(frozen=True)
class Space:
    mean_face: Floats = field(repr=False)
    """Left in, it would make ordinary-looking strangers resemble everyone."""
    mean_hallucinated: Floats = field(repr=False)
    transform: Floats = field(repr=False)
    tails: Mapping[BandPair, Tail]

    @staticmethod
    def of(bundle: Bundle) -> Space:
        limits = bundle.manifest.thresholds
        means = (np.array(m, np.float32) for m in (limits.mean_face, limits.mean_hallucinated))
        transform = bundle.load("low_rank").run(np.eye(len(limits.mean_face)))[0]
        return Space(next(means), next(means), transform, limits.tails)

    def place(self, face: Faceprint, band: Band, facing: Band) -> Floats:
        """The unit vector, or rows, with which a face in `band` meets faces in the other band."""
        if band == facing:
            return unit_length(face[band] - self.mean_face)
        if band == "vis":
            return unit_length((face["vis"] - self.mean_face) @ self.transform)
        return unit_length((face["hallucinated"] - self.mean_hallucinated) @ self.transform)

    def scores(self, probes: Faces, others: Faces) -> Floats:
        rows = self.place(probes.rows, probes.band, others.band)
        return rows @ self.place(others.rows, others.band, probes.band).T

    def stranger_scores(self, probes: Faces, gallery: Faces) -> Floats:
        """Of every two faces that belong to different people."""
        return np.asarray(self.scores(probes, gallery)[~probes.same_person(gallery)])

    def is_one_face(self, face: Faceprint, least: float) -> bool:
        """Whether the two bands' views of one moment show one person.

        They are mostly so alike that this is clear without hallucination.
        """
        plain = self.place(face, "vis", "vis") @ self.place(face, "nir", "nir")
        if plain >= max(least, similarity_at(self.tails["vis-vis"], PLAINLY_ONE_FACE_RATE)):
            return True
        return bool(self.place(face, "vis", "nir") @ self.place(face, "nir", "vis") >= least)

    def resemble(self, first: Faceprint, second: Faceprint, rate: float) -> bool:
        """Whether two faces are more alike than all but this share of pairs of strangers."""
        theirs = band_facing(second, "vis")
        ours = band_facing(first, theirs)
        similarity = self.place(first, ours, theirs) @ self.place(second, theirs, ours)
        return bool(similarity >= similarity_at(self.tails[band_pair(ours, theirs)], rate))

    def raised_to(self, bases: Mapping[BandPair, float]) -> Space:
        return self.no_looser_than(
            {pair: Tail(base=b, per_decade=0.0) for pair, b in bases.items()}
        )

    def no_looser_than(self, others: Mapping[BandPair, Tail]) -> Space:
        tails = dict(self.tails)
        for pair, other in others.items():
            base, per_decade = tails[pair].base, tails[pair].per_decade
            tails[pair] = Tail(
                base=max(base, other.base), per_decade=max(per_decade, other.per_decade)
            )
        return replace(self, tails=tails)


def band_facing(face: Faceprint, other: Band) -> Band:
    """The same band if the face was seen in it, since crossing the bands loses much."""
    if other in face:
        return other
    return "nir" if other == "vis" else "vis"
