"""Searching the enrolled people."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from edge.bundle.manifest import BandPair, Tail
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


@dataclass(frozen=True, eq=False)
class _Block:
    """Templates of one band."""

    band: Band
    people: list[Person]
    rows: dict[Band, Floats]
    """As they meet a face in each band."""

    def without(self, ids: Set[str]) -> _Block:
        gone = [row for row, person in enumerate(self.people) if person.id in ids] if ids else []
        if not gone:
            return self
        rows = {facing: np.delete(each, gone, axis=0) for facing, each in self.rows.items()}
        return _Block(self.band, [person for person in self.people if person.id not in ids], rows)

    def joined(self, other: _Block) -> _Block:
        rows = {facing: np.vstack([each, other.rows[facing]]) for facing, each in self.rows.items()}
        return _Block(self.band, self.people + other.people, rows)


class Gallery:
    """Never changed once built, so a daemon swaps in a new one between frames."""

    def __init__(
        self, enrolled: Sequence[Enrolled], space: Space, false_accept_rate: float
    ) -> None:
        self._space, self._rate, self._size = space, false_accept_rate, len(enrolled)
        self._blocks = self._placed(enrolled)

    def __len__(self) -> int:
        return self._size

    def changed(self, gone: Set[str], added: Sequence[Enrolled]) -> Gallery:
        """Without the people of those ids, and with new rows. It shares the blocks that stay."""
        gallery = copy.copy(self)
        gallery._blocks = [block for each in self._blocks if (block := each.without(gone)).people]
        for block in self._placed(added):
            # Blocks of like size are joined, so that they stay few and no row is copied often.
            for older in [each for each in reversed(gallery._blocks) if each.band == block.band]:
                if len(older.people) <= 2 * len(block.people):
                    gallery._blocks.remove(older)
                    block = older.joined(block)
            gallery._blocks.append(block)
        gallery._size = sum(len(block.people) for block in gallery._blocks)
        return gallery

    def with_tails(self, tails: Mapping[BandPair, Tail]) -> Gallery:
        gallery = copy.copy(self)
        gallery._space = replace(self._space, tails=tails)
        return gallery

    def identify(self, probe: Probe) -> Match:
        """As the door does it: a close call is settled with the face's mirror image."""
        match = self.search(probe)
        if abs(match.margin) < SECOND_LOOK_WITHIN:
            return self.search(probe.with_mirror_image)
        return match

    def search(self, face: Faceprint) -> Match:
        # Each block's best, and whatever could tie with it: past the threshold, similarity, tail.
        leaders = []
        for people, scores, tail in self._compare(face):
            limit = threshold(tail, self._size, self._rate)
            first = int(scores.argmax())
            rows = {first, *np.flatnonzero(scores > max(scores[first], limit) - NEAR_TIE).tolist()}
            leaders += [(float(scores[r]) - limit, float(scores[r]), tail, people[r]) for r in rows]
        if not leaders or any(np.isnan(each[0]) for each in leaders):
            return Match(Reason.UNKNOWN)
        margin, similarity, tail, best = max(leaders, key=lambda each: each[0])
        if margin < 0:
            return Match(Reason.UNKNOWN, None, similarity, margin / tail.per_decade)
        is_tied = any(
            person != best and other > margin - NEAR_TIE for other, _, _, person in leaders
        )
        return Match(
            Reason.NEAR_TIE if is_tied else Reason.MATCH, best, similarity, margin / tail.per_decade
        )

    def passing(self, face: Faceprint) -> set[Person]:
        """Everyone whose threshold the face passes."""
        return self._reaching(face, lambda tail: threshold(tail, self._size, self._rate))

    def lookalikes(self, face: Faceprint) -> set[Person]:
        """Everyone who is more alike than all but the rate's share of pairs of strangers."""
        return self._reaching(face, lambda tail: similarity_at(tail, self._rate))

    def signature(self, face: Faceprint) -> Floats:
        """To tell a face from the one before it, by an embedding that the search needs anyway."""
        band = band_facing(face, "vis")
        has_own_band = any(block.band == band for block in self._blocks)
        return self._space.place(face, band, band if has_own_band else "vis")

    def _placed(self, enrolled: Sequence[Enrolled]) -> list[_Block]:
        blocks = []
        for band in BANDS:
            if faces := Faces.of(enrolled, band):
                rows = {facing: self._space.place(faces.rows, band, facing) for facing in BANDS}
                blocks.append(_Block(band, [e.person for e in enrolled if e.band == band], rows))
        return blocks

    def _reaching(self, face: Faceprint, limit: Callable[[Tail], float]) -> set[Person]:
        return {
            people[row]
            for people, scores, tail in self._compare(face)
            for row in np.flatnonzero(scores >= limit(tail))
        }

    def _compare(self, face: Faceprint) -> Iterator[tuple[list[Person], Floats, Tail]]:
        """Similarities to each block, with how strangers score in that pair of bands."""
        for block in self._blocks:
            ours, theirs = band_facing(face, block.band), block.band
            scores = block.rows[ours] @ self._space.place(face, ours, theirs)
            yield block.people, scores, self._space.tails[band_pair(ours, theirs)]
