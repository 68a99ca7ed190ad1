"""Made-up embeddings, for tests of the matcher's arithmetic."""

import numpy as np

from edge.bundle.manifest import Tail
from edge.matching.embed import unit_length
from edge.matching.space import Space
from edge.values import KINDS, Enrolled, Person

WIDTH = 128
TAIL = Tail(base=0.3, per_decade=0.05)
TAILS = {"vis-vis": TAIL, "vis-nir": TAIL, "nir-nir": Tail(base=0.5, per_decade=0.05)}
SPACE = Space(np.zeros(WIDTH), np.zeros(WIDTH), np.eye(WIDTH), TAILS)


def faceprint(band, embedding):
    return dict.fromkeys(KINDS[band], unit_length(embedding))


def crowd(people, camera=0.0, kinship=0.0, seed=0):
    """One photo each, and four pairs. `camera` is what NIR adds, and `kinship` what all share."""
    rng = np.random.default_rng(seed)
    added, shared = rng.normal(size=(2, WIDTH))
    enrolled, seen = [], []
    for number in range(people):
        person, face = Person(str(number), ""), rng.normal(size=WIDTH) + kinship * shared
        views = face + 0.7 * rng.normal(size=(9, WIDTH))
        enrolled.append(Enrolled(person, "vis", faceprint("vis", views[0])))
        seen += [Enrolled(person, "vis", faceprint("vis", row)) for row in views[1:5]]
        seen += [Enrolled(person, "nir", faceprint("nir", v + camera * added)) for v in views[5:]]
    return enrolled, seen
