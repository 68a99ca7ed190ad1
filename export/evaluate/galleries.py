"""Strangers accepted (FPIR) and enrolled people missed (FNIR) by the door's own search."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edge.liveness.rates import Rate
from edge.matching.gallery import Gallery, Match
from edge.pipeline import Pipeline
from edge.values import BANDS, Band, Reason
from export.datasets.faces import Corpus, Face, first_of_each
from export.datasets.prints import Prints
from export.evaluate.table import bounded, table

SIZES = ((1, 1), (100, 1), (2000, 1), (100, 5))
"""People enrolled, and photos of each."""


@dataclass(frozen=True)
class Roll:
    """A gallery, with who and what is in it."""

    gallery: Gallery
    people: set[str]
    pictures: set[object]

    @staticmethod
    def of(faces: list[Face], prints: Prints, pipeline: Pipeline) -> Roll:
        gallery = pipeline.gallery([prints.enrolled(face) for face in faces])
        return Roll(gallery, {face.person for face in faces}, {face.picture for face in faces})


def named(match: Match) -> str | None:
    return match.best.id if match.best and match.reason is Reason.MATCH else None


def report(corpus: Corpus, prints: Prints, pipeline: Pipeline) -> str:
    names: dict[Band, str] = {
        "vis": "visible",
        "nir": "simulated NIR" if corpus.simulated else "NIR",
    }
    rows = {}
    for size, photos in SIZES:
        rolls = [Roll.of(faces, prints, pipeline) for faces in _galleries(corpus, size, photos)]
        for band in BANDS if len(rolls) > 1 else ():
            errors = _errors(rolls, corpus.faces("test", band), prints)
            label = f"{len(rolls[0].people):,}", photos, names[band]
            rows[label] = [*label, *map(bounded, errors)]
    header = ["Enrolled", "Photos each", "At the door", "Strangers accepted (FPIR)"]
    return table([*header, "Enrolled and missed (FNIR)", "Taken for another"], rows.values())


def _galleries(corpus: Corpus, size: int, photos: int) -> Iterator[list[Face]]:
    """At least two, so that each test person is a stranger to one. Training people pad them."""
    tested = list(first_of_each(corpus.faces("test", "vis"), photos).values())
    padding = list(first_of_each(corpus.faces("train", "vis"), photos).values())
    count = min(len(tested), max(2, -(-len(tested) // size)))
    for number in range(count):
        yield [face for own in (tested[number::count] + padding)[:size] for face in own]


def _errors(rolls: list[Roll], probes: list[Face], prints: Prints) -> list[Rate]:
    """Each picture comes once as a stranger, and once more if its person is enrolled by another."""
    accepted, missed, mistaken = [], [], []
    own_roll = {person: roll for roll in rolls for person in roll.people}
    for number, face in enumerate(probes):
        probe, own = prints.probe(face), own_roll.get(face.person)
        others = [roll for roll in rolls if roll is not own]
        accepted.append(named(others[number % len(others)].gallery.identify(probe)) is not None)
        if own and face.picture not in own.pictures:
            name = named(own.gallery.identify(probe))
            missed.append(name != face.person)
            mistaken.append(name not in (None, face.person))
    return [Rate.of(accepted), Rate.of(missed), Rate.of(mistaken)]
