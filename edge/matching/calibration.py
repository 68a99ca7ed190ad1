"""Measuring the matcher on a site's own faces, and trying a refit on people left out of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.bundle.manifest import BandPair, Tail
from edge.errors import InputError
from edge.matching.crowd import crowd_bases
from edge.matching.faces import Faces
from edge.matching.fit import fit_space
from edge.matching.space import Space
from edge.matching.thresholds import band_pair, normal_base, threshold
from edge.values import BANDS, Enrolled, Floats

MIN_PEOPLE = 10
FOLDS = 5
STEPS = 2
# Templates of people who have no pairs. More would add time, and say little more about strangers.
MAX_OTHERS = 2000
# The mean gain must be this many standard errors, or it could be luck.
CLEAR_GAIN = 2.0
# In decades. Less is not worth a change.
LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Night:
    """How a space does on NIR faces against photos."""

    strangers: Floats
    """Every similarity to another person's photo."""
    own: Floats
    """For each face, the best similarity to its person's own photos."""
    people: Floats


@dataclass(frozen=True)
class Findings:
    people: list[str]
    strangers: dict[BandPair, Floats]
    """Similarities between different people, in the space now in force."""
    margins_now: Floats
    margins_refitted: Floats
    """Each NIR face's, past the threshold and in decades, with its person left out of the refit."""
    refit_is_better: bool
    space: Space
    """What to run from now on. None of its thresholds is looser than before."""
    crowd: dict[BandPair, float]
    """The bases to which the gallery itself raises any space."""


def calibrate(
    shipped: Space,
    current: Space,
    enrolled: Sequence[Enrolled],
    seen: Sequence[Enrolled],
    rate: float,
) -> Findings:
    """`seen` holds the enrolled people's faces as the site's cameras saw them."""
    nir = Faces.of(seen, "nir")
    people = np.intersect1d(nir.people, [row.person.id for row in enrolled if row.band == "vis"])
    if len(people) < MIN_PEOPLE:
        raise InputError(
            f"Calibration needs {MIN_PEOPLE} people who have a photo and were seen in NIR, and "
            f"this terminal has {len(people)}. Enrol a NIR frame of each with --band nir. Or set "
            "keep_pairs = true under [calibration], commission mode both, and let them through by "
            "day. Nothing was changed."
        )
    templates = _with_some_others(enrolled, set(people.tolist()))
    strangers = _strangers(current, seen, templates)
    tightened = current.raised_to({pair: normal_base(s) for pair, s in strangers.items()})
    nir, photos = nir.among(people), Faces.of(templates, "vis")
    visible = Faces.of([*seen, *templates], "vis")

    folds = [people[first::FOLDS] for first in range(FOLDS)]
    refits = [fit_space(shipped, visible, nir.among(np.setdiff1d(people, f)), STEPS) for f in folds]
    now = _night([current] * FOLDS, folds, nir, photos)
    held_out = _night(refits, folds, nir, photos)
    refitted = (
        fit_space(shipped, visible, nir, STEPS)
        .raised_to({"vis-nir": normal_base(held_out.strangers)})
        .no_looser_than(tightened.tails)
    )
    crowd = crowd_bases(shipped, enrolled)
    before, after = (
        _margins(night, space.raised_to(crowd).tails["vis-nir"], len(enrolled), rate)
        for night, space in ((now, tightened), (held_out, refitted))
    )
    is_new = not np.allclose(refitted.transform, current.transform, atol=1e-5)
    better = is_new and _is_better(before, after, now.people)
    space = refitted if better else tightened
    return Findings(people.tolist(), strangers, before, after, better, space, crowd)


def _with_some_others(enrolled: Sequence[Enrolled], people: set[str]) -> list[Enrolled]:
    others = [row for row in enrolled if row.person.id not in people]
    return [row for row in enrolled if row.person.id in people] + others[:MAX_OTHERS]


def _strangers(
    space: Space, seen: Sequence[Enrolled], templates: Sequence[Enrolled]
) -> dict[BandPair, Floats]:
    """The comparisons that the door makes. By day, a NIR template meets the NIR view."""
    faces, gallery = ({b: Faces.of(rows, b) for b in BANDS} for rows in (seen, templates))
    found = {
        band_pair(probes.band, others.band): space.stranger_scores(probes, others)
        for probes, others in (
            (faces["vis"], gallery["vis"]),
            (faces["nir"], gallery["vis"]),
            (faces["nir"], gallery["nir"]),
        )
        if probes and others
    }
    return {pair: scores for pair, scores in found.items() if len(scores) >= MIN_PEOPLE**2 / 2}


def _night(spaces: Sequence[Space], folds: Sequence[Floats], nir: Faces, photos: Faces) -> Night:
    """Each space meets the people of its fold."""
    parts = []
    for space, people in zip(spaces, folds, strict=True):
        probes = nir.among(people)
        scores, same = space.scores(probes, photos), probes.same_person(photos)
        parts.append((scores[~same], scores.max(axis=1, where=same, initial=-1), probes.people))
    return Night(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def _margins(night: Night, tail: Tail, templates: int, rate: float) -> Floats:
    return (night.own - threshold(tail, templates, rate)) / tail.per_decade


def _is_better(before: Floats, after: Floats, people: Floats) -> bool:
    """No more misses, and clearly wider margins. One person's faces count as one trial."""
    gains = np.array([(after - before)[people == person].mean() for person in np.unique(people)])
    is_clear = gains.mean() > max(LEAST_GAIN, CLEAR_GAIN * gains.std(ddof=1) / np.sqrt(len(gains)))
    return bool(is_clear and (after < 0).sum() <= (before < 0).sum())
