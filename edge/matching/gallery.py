"""Searching the enrolled people."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edge.bundle.manifest import Tail
from edge.matching.embed import Probe
from edge.matching.faces import Faces
from edge.matching.space import Space, band_facing
from edge.matching.thresholds import band_pair, similarity_at, threshold
from edge.values import BANDS, Band, Enrolled, Faceprint, Floats, Person, Reason

NEAR_TIE = 0.06
# In decades. Further from the threshold, the mirror image hardly ever changes the answer.
SECOND_LOOK_WITHIN = 0.6


@dataclass(frozen=True)
class Match:
    reason: Reason
    best: Person | None = None
    """Whoever passed the threshold by most. In a near tie, nobody may be let in as them."""
    similarity: float | None = None
    margin: float = -np.inf
    """See `Observation.margin`."""


class Gallery:
    """Never changed once built, so a daemon swaps in a new one between frames."""

    def __init__(
        self, enrolled: Sequence[Enrolled], space: Space, false_accept_rate: float
    ) -> None:
        self._space, self._rate = space, false_accept_rate
        self._people = [row.person for band in BANDS for row in enrolled if row.band == band]
        numbers: dict[str, int] = {}
        self._owners = np.array([numbers.setdefault(p.id, len(numbers)) for p in self._people])
        self._rows = {
            band: {facing: space.place(faces.rows, band, facing) for facing in BANDS}
            for band in BANDS
            if (faces := Faces.of(enrolled, band))
        }

    def identify(self, probe: Probe) -> Match:
        """As the door does it: a close call is settled with the face's mirror image."""
        match = self.search(probe)
        if abs(match.margin) < SECOND_LOOK_WITHIN:
            return self.search(probe.with_mirror_image)
        return match

    def search(self, face: Faceprint) -> Match:
        if not self._people:
            return Match(Reason.UNKNOWN)
        blocks = list(self._compare(face))
        limits = [threshold(tail, len(self._people), self._rate) for _, tail in blocks]
        margins = np.concatenate([b - limit for (b, _), limit in zip(blocks, limits, strict=True)])
        row = int(margins.argmax())
        block, margin = int(row >= len(blocks[0][0])), float(margins[row])
        found = margin + limits[block], margin / blocks[block][1].per_decade
        if not margin >= 0:
            return Match(Reason.UNKNOWN, None, *found)
        runner_up = margins.max(where=self._owners != self._owners[row], initial=-np.inf)
        reason = Reason.MATCH if margin - runner_up >= NEAR_TIE else Reason.NEAR_TIE
        return Match(reason, self._people[row], *found)

    def lookalikes(self, face: Faceprint) -> set[Person]:
        """Everyone who is more alike than all but the rate's share of pairs of strangers."""
        alike = [block >= similarity_at(tail, self._rate) for block, tail in self._compare(face)]
        return {self._people[row] for row in np.flatnonzero(np.concatenate([*alike, [False]]))}

    def signature(self, face: Faceprint) -> Floats:
        """To tell a face from the one before it, by an embedding that the search needs anyway."""
        band = band_facing(face, "vis")
        facing: Band = band if band in self._rows else "vis"
        return self._space.place(face, band, facing)

    def _compare(self, face: Faceprint) -> Iterator[tuple[Floats, Tail]]:
        """Similarities to each band's templates, with how strangers score in that pair of bands."""
        for theirs, rows in self._rows.items():
            ours = band_facing(face, theirs)
            similarities = rows[ours] @ self._space.place(face, ours, theirs)
            yield similarities, self._space.tails[band_pair(ours, theirs)]
