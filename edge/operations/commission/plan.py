"""Checking the presentations, and dividing them into those to adapt on and those to test on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edge.errors import InputError
from edge.liveness.judge import Judge
from edge.liveness.rates import auc
from edge.matching.embed import Probe, unit_length
from edge.matching.space import Space, band_facing
from edge.operations.commission.presentations import Presentation, evenly
from edge.operations.commission.trial import MIN_NEWCOMER, MIN_TESTS
from edge.pipeline import Pipeline, digest
from edge.values import Faceprint, Floats

MIN_SHOTS = 5
MAX_ADAPTED_ON = 30
# Strict about who is one person: people at one camera look more alike than strangers at large.
ONE_PERSON_RATE = 1e-5
# An odd pose can pass for another person. The mean faces of two groups show that it is not.
SAME_MEAN_FACE_RATE = 1e-4
# The unadapted model is never this wrong on a camera. If it seems so, the labels are wrong.
MIN_AUC = 0.6
MAX_MISTAKEN = 0.85
# But a room can lower every score. That is for adaptation to mend, if the classes still lie apart.
CLEAR_AUC = 0.95


def check(live: list[Presentation], attacks: list[Presentation]) -> None:
    for name, group in (("live", live), ("attack", attacks)):
        if (count := sum(len(each.shots) for each in group)) < MIN_SHOTS:
            raise InputError(
                f"Only {count} {name} frames show a face that can be judged; {MIN_SHOTS} are "
                "needed. `nightgate inspect` says what is wrong with each. A NIR test needs a "
                "print that shows in NIR, such as a black-and-white laser print."
            )
    if _digests(live) & _digests(attacks):
        raise InputError(
            "The same pictures are among both the live and the attack samples. Give people in "
            "--live and pictures of people in --attack."
        )


def check_labels(live: list[Presentation], attacks: list[Presentation], judge: Judge) -> None:
    """Only live samples that look like pictures are refused. Lifelike attacks fail the test."""
    high, low = _scores(live, judge), _scores(attacks, judge)
    mistaken = np.mean(high < 0.5)
    if mistaken > 0.5 and auc(high, low) < (CLEAR_AUC if mistaken > MAX_MISTAKEN else MIN_AUC):
        raise InputError(
            "The live samples look no more live than the attacks: they seem to be swapped, or all "
            "of one kind. Give people in --live and pictures of people in --attack."
        )


def divide(
    live: list[Presentation], attacks: list[Presentation], pipeline: Pipeline
) -> list[Presentation]:
    faces = [pipeline.probe([each.face]) for each in live]
    people = sorted(_by_person(faces, pipeline.space), key=len)
    newcomer = [live[number] for number in _newcomers(people, faces, pipeline.space)]
    others = [each for each in live if not any(each is new for new in newcomer)]
    return [
        *(replace(each, use="newcomer") for each in newcomer),
        *_set_aside(others, len(newcomer)),
        *_set_aside(attacks, 0),
    ]


def _newcomers(people: list[list[int]], faces: list[Probe], space: Space) -> list[int]:
    """The person with the fewest presentations that still make a test, and never the main one.

    Failing that, several who were seen once or twice.
    """
    means = [_mean_face([faces[number] for number in group]) for group in people]
    distinct = [
        group
        for group, mean in zip(people[:-1], means, strict=False)
        if not any(space.resemble(mean, o, SAME_MEAN_FACE_RATE) for o in means if o is not mean)
    ]
    several = [each for group in distinct[:MIN_NEWCOMER] for each in group]
    return next((group for group in (*distinct, several) if len(group) >= MIN_NEWCOMER), [])


def _mean_face(faces: list[Probe]) -> Faceprint:
    band = band_facing(faces[0], "vis")
    return {band: unit_length(np.mean([face[band] for face in faces], axis=0))}


def _set_aside(group: list[Presentation], already_tested: int) -> list[Presentation]:
    spare = len(group) + already_tested - MIN_TESTS
    count = max(MIN_SHOTS, min(spare, len(group) // 2, MAX_ADAPTED_ON))
    chosen = set(evenly(range(len(group)), count))
    return [replace(each, use="adapt" if n in chosen else "test") for n, each in enumerate(group)]


def _by_person(faces: list[Probe], space: Space) -> list[list[int]]:
    """The numbers of each person's faces."""
    people: list[list[int]] = []
    for number, face in enumerate(faces):
        shares = [
            np.mean([space.resemble(face, faces[o], ONE_PERSON_RATE) for o in evenly(group, 8)])
            for group in people
        ]
        if max(shares, default=0) > 0.25:
            people[int(np.argmax(shares))].append(number)
        else:
            people.append([number])
    return people


def _digests(group: list[Presentation]) -> set[int]:
    return {digest(view) for each in group for shot in each.shots for view in shot.views}


def _scores(group: list[Presentation], judge: Judge) -> Floats:
    return np.array([each.shots[0].verdict(judge).score or 0.0 for each in group])
