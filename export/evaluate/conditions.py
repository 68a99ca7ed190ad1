"""Enrolled people missed under a hat, a scarf or glare, or for a small photo. All simulated.

Whole portraits go through the detector and the quality checks. Liveness is left out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.liveness.rates import Rate
from edge.matching.gallery import Gallery
from edge.pipeline import Pipeline
from edge.simulate.nir import to_nir
from edge.simulate.nir_looks import RESERVED
from edge.values import BANDS, Band, Enrolled, Floats, Image, Pair, Person
from edge.vision.sighting import sight
from export.datasets import wear
from export.datasets.faces import Corpus, Face, first_of_each
from export.datasets.folders import Item
from export.datasets.prints import Prints
from export.datasets.scenes import subject_portraits
from export.datasets.simulated_pairs import seeded_by
from export.evaluate.galleries import named
from export.evaluate.table import bounded, table
from export.progress import progress

ENROLLED = 100
BADGE = f"Enrolled from a {wear.BADGE_HEIGHT} px badge photo"

Missed = bool | None
"""None where the door would give a hint, or enrolment would refuse the photo."""

Worn = Callable[[Image, Floats, np.random.Generator], Image]
WORN: dict[str, Worn] = {
    "Bare": lambda image, _eyes, _rng: image,
    "Hat": wear.hat,
    "Scarf": wear.scarf,
    "Glare on glasses": wear.glare,
}


def report(data: Path, corpus: Corpus, prints: Prints, pipeline: Pipeline) -> str:
    padding = list(first_of_each(corpus.faces("train", "vis")).values())[: ENROLLED - 1]
    others = [prints.enrolled(face) for (face,) in padding]
    twins = {face.picture: face for face in corpus.faces("test", "nir")}
    outcomes: dict[tuple[str, Band], list[Missed]] = defaultdict(list)
    portraits = subject_portraits(data, "test", pipeline.detector)
    for item, photo in progress(list(_with_another_photo(portraits, corpus)), "Hats and scarves"):
        image = read_photo(item.path)
        for face in pipeline.detector.find(image)[:1]:
            eyes, gallery = face.landmarks[:2], pipeline.gallery([prints.enrolled(photo), *others])
            for (name, put_on), band in product(WORN.items(), BANDS):
                frame = _frame(image, eyes, put_on, band, item.path)
                outcomes[name, band].append(_is_missed(frame, item.person, gallery, pipeline))
            small = _enrol(wear.badge(image, eyes), item.person, others, pipeline)
            for probe in (photo, twins[photo.picture]):
                missed = (
                    named(small.identify(prints.probe(probe))) != item.person if small else None
                )
                outcomes[BADGE, probe.band].append(missed)
    header = [f"{len(others) + 1} enrolled", "At the door", "Refused for its quality"]
    return table([*header, "Missed, of the rest"], [_row(*key, o) for key, o in outcomes.items()])


def _row(name: str, band: Band, outcomes: list[Missed]) -> list[object]:
    refused = Rate.of([missed is None for missed in outcomes])
    rest = Rate.of([missed for missed in outcomes if missed is not None])
    return [name, "visible" if band == "vis" else "simulated NIR", refused, bounded(rest)]


def _with_another_photo(portraits: list[Item], corpus: Corpus) -> Iterator[tuple[Item, Face]]:
    photos = corpus.faces("test", "vis")
    for item in portraits:
        own = (face for face in photos if face.person == item.person)
        if other := next((face for face in own if face.picture.name != item.path.name), None):
            yield item, other


def _frame(image: Image, eyes: Floats, put_on: Worn, band: Band, picture: Path) -> Pair:
    """The same cloth and the same camera for a picture, in every row."""
    if band == "nir" and put_on is wear.glare:
        # A reflection is the lamp's own light, and no pigment for the simulator to fade.
        image = put_on(to_nir(image, eyes, seeded_by(picture), RESERVED), eyes, seeded_by(picture))
    else:
        image = put_on(image, eyes, seeded_by(picture))
        image = to_nir(image, eyes, seeded_by(picture), RESERVED) if band == "nir" else image
    return Pair({band: image}, 0.0)


def _is_missed(frame: Pair, person: str, gallery: Gallery, pipeline: Pipeline) -> Missed:
    sighting = sight(frame, pipeline.detector)
    if sighting.flaw:
        return None
    return named(gallery.identify(pipeline.probe(sighting.views))) != person


def _enrol(photo: Image, person: str, others: list[Enrolled], pipeline: Pipeline) -> Gallery | None:
    with suppress(InputError):
        faceprint = pipeline.template(photo, person, "vis").faceprint
        return pipeline.gallery([Enrolled(Person(person, person), "vis", faceprint), *others])
    return None
