"""What each part of the matcher adds: NIR probes against one photo of each test person."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.errors import InputError
from edge.liveness.rates import Rate
from edge.matching.space import Space
from edge.values import Floats, Kind
from export.datasets.faces import Corpus, first_of_each
from export.datasets.prints import Prints
from export.evaluate.table import bounded, table
from export.train.low_rank import train_low_rank
from export.train.recipe import LowRankRecipe

FALSE_MATCH_RATES = (1e-3, 1e-5)
PLAIN = "Plain"


@dataclass(frozen=True)
class Ranking:
    own: Floats
    """Each probe's similarity to its own person."""
    ranks: Floats
    """That person's place in the gallery, from 1. A tie counts against them."""
    strangers: Floats
    """Every other similarity, in rising order."""

    @staticmethod
    def of(scores: Floats, same: Floats) -> Ranking:
        own = scores.max(axis=1, where=same, initial=-1)
        ranks = 1 + ((scores >= own[:, None]) & ~same).sum(axis=1)
        return Ranking(own, ranks, np.sort(scores[~same]))

    def verified_at(self, rate: float) -> Rate | None:
        """None where the strangers are too few to show that rate."""
        allowed = int(rate * len(self.strangers))
        return Rate.of(self.own > self.strangers[-allowed - 1]) if allowed >= 3 else None


def rank(corpus: Corpus, prints: Prints, shipped: Space, refit: bool) -> dict[str, Ranking]:
    """With `refit`, as CASIA's folds need, the full matcher's low-rank part is fitted here too."""
    firsts = {person: own[0] for person, own in first_of_each(corpus.faces("test", "vis")).items()}
    faces = [
        face
        for face in corpus.faces("test", "nir")
        if face.person in firsts and face.picture != firsts[face.person].picture
    ]
    if len(firsts) < 2 or not faces:
        raise InputError(
            f"The test needs 2 people with a photo and NIR faces to match, and has {len(firsts)} "
            f"and {len(faces)}. A quarter of all people are test people: add more."
        )
    gallery, probes = prints.rows(list(firsts.values()), mirrored=True), prints.rows(faces)
    zero, steps = np.zeros_like(shipped.mean_face), LowRankRecipe().steps
    plain = Space(zero, zero, np.eye(len(zero)), shipped.tails)
    unfitted = replace(shipped, mean_hallucinated=shipped.mean_face, transform=plain.transform)
    low_rank = train_low_rank(corpus, prints, unfitted, steps, "nir")
    both = train_low_rank(corpus, prints, shipped, steps) if refit else shipped
    parts: dict[str, tuple[Space, Kind]] = {
        PLAIN: (plain, "nir"),
        "Hallucination": (plain, "hallucinated"),
        "Low-rank, its means alone": (replace(low_rank, transform=plain.transform), "nir"),
        "Low-rank": (low_rank, "nir"),
        "Both": (both, "hallucinated"),
    }
    same = probes.same_person(gallery)
    return {
        name: Ranking.of(
            space.scores(replace(probes, rows={"hallucinated": probes.rows[kind]}), gallery), same
        )
        for name, (space, kind) in parts.items()
    }


def report(folds: Sequence[dict[str, Ranking]]) -> str:
    """Counts are summed over the folds."""
    errors = {n: Rate.pooled([Rate.of(fold[n].ranks > 1) for fold in folds]) for n in folds[0]}
    header = ["", "Wrong at rank 1", "Plain's errors over these"]
    header += [f"Verified at 1 false match in {1 / rate:,.0f}" for rate in FALSE_MATCH_RATES]
    rows = []
    for name, wrong in errors.items():
        cut = f"{errors[PLAIN].errors / wrong.errors:.1f}" if wrong.errors else "-"
        verified = ([fold[name].verified_at(rate) for fold in folds] for rate in FALSE_MATCH_RATES)
        sums = [Rate.pooled(list(filter(None, each))) if all(each) else "-" for each in verified]
        ranks = [np.mean(fold[name].ranks == 1) for fold in folds]
        spread = [f"{np.mean(ranks):.2%} ± {np.std(ranks):.2%}"] * (len(folds) > 1)
        rows.append([name, bounded(wrong), cut, *sums, *spread])
    return table(header + ["Rank 1, by fold"] * (len(folds) > 1), rows)
