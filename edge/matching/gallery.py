"""Searching the enrolled people."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge.bundle.manifest import BandPair, Tail
from edge.matching.thresholds import band_pair, similarity_at, threshold
from edge.values import BANDS, Band, Enrolled, Floats, Person, Reason

NEAR_TIE = 0.06


@dataclass(frozen=True)
class Match:
    reason: Reason
    best: Person | None = None
    """Whoever passed the threshold by most. In a near tie, nobody may be let in as them."""
    similarity: float | None = None


class Gallery:
    """Never changed once built, so a daemon swaps in a new one between frames."""

    def __init__(
        self,
        enrolled: Sequence[Enrolled],
        project: Callable[[Floats], Floats],
        tails: Mapping[BandPair, Tail],
        false_accept_rate: float,
    ) -> None:
        self._project, self._tails, self._rate = project, tails, false_accept_rate
        by_band = {band: [row for row in enrolled if row.band == band] for band in BANDS}
        self._people = [row.person for band in BANDS for row in by_band[band]]
        numbers: dict[str, int] = {}
        self._owners = np.array([numbers.setdefault(p.id, len(numbers)) for p in self._people])
        self._raw = {
            band: np.array([row.embedding for row in rows])
            for band, rows in by_band.items()
            if rows
        }
        self._projected = {band: project(rows) for band, rows in self._raw.items()}

    def search(self, probes: Mapping[Band, Floats]) -> Match:
        """`probes` holds one face's embedding in each band that saw it."""
        if not self._people:
            return Match(Reason.UNKNOWN)
        comparisons = len(self._people) * len(probes)
        scores, margins = [], []
        for band, probe in probes.items():
            blocks = list(self._compare(band, probe))
            scores.append(np.concatenate([block for block, _ in blocks]))
            margins.append(
                np.concatenate(
                    [block - threshold(tail, comparisons, self._rate) for block, tail in blocks]
                )
            )
        margin = np.max(margins, axis=0)
        row = int(margin.argmax())
        similarity = float(scores[int(np.argmax([each[row] for each in margins]))][row])
        if not margin[row] >= 0:
            return Match(Reason.UNKNOWN, None, similarity)
        runner_up = margin.max(where=self._owners != self._owners[row], initial=-np.inf)
        reason = Reason.MATCH if margin[row] - runner_up >= NEAR_TIE else Reason.NEAR_TIE
        return Match(reason, self._people[row], similarity)

    def lookalikes(self, band: Band, probe: Floats, rate: float) -> set[Person]:
        """Everyone who is more alike than all but `rate` of strangers."""
        alike = [block >= similarity_at(tail, rate) for block, tail in self._compare(band, probe)]
        return {self._people[row] for row in np.flatnonzero(np.concatenate([*alike, [False]]))}

    def _compare(self, band: Band, probe: Floats) -> Iterator[tuple[Floats, Tail]]:
        """Similarities to each band's templates, with how strangers score in that pair of bands."""
        for other, rows in self._raw.items():
            pair = band_pair(band, other)
            if pair == "vis-vis":
                similarities = rows @ probe
            else:
                similarities = self._projected[other] @ self._project(probe[None])[0]
            yield similarities, self._tails[pair]
