"""Strangers accepted and enrolled people missed, on the test people, one frame at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from edge.capture.photos import read_photo
from edge.liveness.rates import Rate
from edge.matching.embed import Probe
from edge.pipeline import Pipeline
from edge.values import Enrolled, Person, Reason
from export.datasets import folders
from export.datasets.faces import read_as_nir
from export.datasets.scenes import load_scenes
from export.evaluate.table import table
from export.progress import progress

GALLERY_SIZES = (10, 100, 500)

Face = tuple[str, Probe]
"""Whose it is, and its embedding."""


def report(data: Path, pipeline: Pipeline) -> str:
    items, embed = folders.lfw(data, folders.ALIGNED, "test"), pipeline.embedder.embed
    visible: list[Face] = [
        (i.person, ("vis", embed(read_photo(i.path), "vis"))) for i in progress(items, "Visible")
    ]
    simulated: list[Face] = [
        (i.person, ("nir", embed(read_as_nir(i.path), "nir"))) for i in progress(items, "NIR")
    ]
    scenes = load_scenes(folders.nir_faces(data, "test"), pipeline.detector)
    real = [(scene.item.person, pipeline.probe(scene.view)) for scene in scenes]
    rows = []
    for firsts in (_first_photos(visible)[:size] for size in GALLERY_SIZES):
        enrolled, label = [visible[number] for number in firsts], f"{len(firsts)} photos"
        for name, faces in (("visible", visible), ("simulated NIR", simulated)):
            probes = [face for number, face in enumerate(faces) if number not in firsts]
            rows.append([label, name, *_errors(pipeline, [(enrolled, probes)])])
        rows.append([label, "real NIR", *_errors(pipeline, [(enrolled, real)])])
    rows.append(["1 real NIR frame", "real NIR", *_errors(pipeline, list(_each_alone(real)))])
    return table(["Enrolled", "At the door", "Wrongly accepted", "Enrolled and missed"], rows)


def _first_photos(faces: list[Face]) -> list[int]:
    """Each person's first, beginning with those who have another to be tested on."""
    counts = Counter(person for person, _ in faces)
    firsts: dict[str, int] = {}
    for number, (person, _) in enumerate(faces):
        firsts.setdefault(person, number)
    return [firsts[person] for person in sorted(firsts, key=lambda name: counts[name] == 1)]


def _each_alone(faces: list[Face]) -> Iterator[tuple[list[Face], list[Face]]]:
    for number in _first_photos(faces):
        yield [faces[number]], faces[:number] + faces[number + 1 :]


def _errors(pipeline: Pipeline, trials: list[tuple[list[Face], list[Face]]]) -> list[Rate]:
    """Every probe can be taken for someone else; only the enrolled can be missed."""
    wrong, missed = [], []
    for enrolled, probes in trials:
        gallery = pipeline.gallery([Enrolled(Person(who, who), *probe) for who, probe in enrolled])
        known = {who for who, _ in enrolled}
        for who, probe in probes:
            match = gallery.search(dict([probe]))
            named = match.best.id if match.best and match.reason is Reason.MATCH else None
            wrong.append(named not in (None, who))
            missed += [named != who] * (who in known)
    return [Rate.of(wrong), Rate.of(missed)]
