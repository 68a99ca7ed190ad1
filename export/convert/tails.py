"""How high strangers score in each pair of bands, measured without the test people."""

from __future__ import annotations

import numpy as np

from edge.bundle.manifest import SAME_NIR_CAMERA, BandPair, Tail
from edge.errors import InputError
from edge.matching.faces import Faces
from edge.matching.space import Space
from edge.matching.thresholds import BASE_RATE, normal_base
from export.datasets.faces import Corpus, Face
from export.datasets.prints import Prints

# In standard deviations. A normal tail's, which holds where the pairs are too few to show one.
LEAST_PER_DECADE = 0.59
MIN_PEOPLE = 5
# A recogniser that misses more of its own people than this is being fed wrongly.
MAX_MISSED_AT_BASE = 0.3


def measure_tails(
    corpus: Corpus, real: list[Face], prints: Prints, space: Space
) -> dict[BandPair, Tail]:
    """The training people pad the gallery, for more pairs. `real` holds real NIR faces."""
    photos = _enough(corpus.faces("validation", "vis"), "validation people")
    gallery = prints.rows(photos + corpus.faces("train", "vis"), mirrored=True)
    by_day = _tail(space, prints.rows(photos + corpus.faces("train", "vis")), gallery)
    _check_it_recognises(space, prints.rows(photos), by_day)
    simulated = prints.rows(corpus.faces("validation", "nir"), "hallucinated")
    in_nir = prints.rows(_enough(real, "real NIR people outside the test"))
    across, real_across = _tail(space, simulated, gallery), _tail(space, in_nir, gallery)
    # Ten people are too few to show a tail, so it is extrapolated from their mean and spread.
    nir_base = (
        max(normal_base(space.stranger_scores(in_nir, in_nir)), by_day.base) + SAME_NIR_CAMERA
    )
    # Lookalikes make the far tail in any light, and by day four times the pairs show it.
    per_decade = max(across.per_decade, by_day.per_decade)
    return {
        "vis-vis": by_day,
        "vis-nir": Tail(base=max(across.base, real_across.base), per_decade=per_decade),
        "nir-nir": Tail(base=_rounded_up(nir_base + 1e-6), per_decade=by_day.per_decade),
    }


def tighten_on_real_pairs(corpus: Corpus, prints: Prints, space: Space) -> dict[BandPair, Tail]:
    """One collection shows one crowd, so it can raise a threshold but not lower one."""
    nir = prints.rows(_enough(corpus.faces("validation", "nir"), "validation people"))
    photos = corpus.faces("validation", "vis") + corpus.faces("train", "vis")
    measured: dict[BandPair, float] = {
        "vis-nir": normal_base(space.stranger_scores(nir, prints.rows(photos, mirrored=True))),
        "nir-nir": normal_base(space.stranger_scores(nir, nir)),
    }
    return dict(space.raised_to(measured).tails)


def _enough(faces: list[Face], who: str) -> list[Face]:
    if (count := len({face.person for face in faces})) < MIN_PEOPLE:
        raise InputError(
            f"Thresholds need {MIN_PEOPLE} {who}, and the data has {count}. Add more people."
        )
    return faces


def _tail(space: Space, probes: Faces, gallery: Faces) -> Tail:
    """A straight line through two decades. Real tails bend down, so beyond them it errs strict."""
    scores, least = space.stranger_scores(probes, gallery), Tail.loosest(len(space.mean_face))
    base, rare = np.quantile(scores, [1 - BASE_RATE, 1 - BASE_RATE / 100]).tolist()
    per_decade = max((rare - base) / 2, LEAST_PER_DECADE * float(scores.std()), least.per_decade)
    base = max(base, normal_base(scores), least.base)
    return Tail(base=_rounded_up(base), per_decade=_rounded_up(per_decade))


def _check_it_recognises(space: Space, photos: Faces, tail: Tail) -> None:
    own = space.scores(photos, photos)[np.triu(photos.same_person(photos), 1)]
    if (missed := (own < tail.base).sum()) > MAX_MISSED_AT_BASE * len(own):
        raise InputError(
            f"The recogniser takes {missed} of {len(own)} pairs of one person's photos for "
            "strangers. Check --bgr and --scale."
        )


def _rounded_up(value: float) -> float:
    return float(np.ceil(value * 1e4) / 1e4)
