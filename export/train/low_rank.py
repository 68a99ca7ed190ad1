"""Fitting the mean faces and the low-rank embedding to a corpus's training people."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from edge.matching.fit import fit_space
from edge.matching.space import Space
from edge.values import Kind
from export.datasets.faces import Corpus, Face
from export.datasets.prints import Prints


def train_low_rank(
    corpus: Corpus, prints: Prints, base: Space, steps: int, kind: Kind = "hallucinated"
) -> Space:
    """Real pairs refine `base`, since they show too narrow a crowd to replace its mean face.

    With another `kind`, the NIR faces go without hallucination.
    """
    photos, seen = corpus.faces("train", "vis"), corpus.faces("train", "nir")
    start = base
    if corpus.simulated:
        mean = prints.rows(photos).rows["vis"].mean(axis=0)
        start = Space(mean, mean, np.eye(len(mean)), base.tails)
        seen = _with_other_photos(seen)
    nir = prints.rows(seen, kind)
    nir = replace(nir, rows={"hallucinated": nir.rows[kind]})
    return fit_space(start, prints.rows(photos), nir, steps)


def _with_other_photos(faces: list[Face]) -> list[Face]:
    """One picture and its own simulated twin say little about how a person varies."""
    counts = Counter(face.person for face in faces)
    return [face for face in faces if counts[face.person] > 1] or faces
