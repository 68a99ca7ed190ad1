"""The hardest strangers: people of one age and origin, enrolled and seen through webcams."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from edge.liveness.rates import Rate
from edge.pipeline import Pipeline
from edge.simulate.nir_looks import RESERVED
from export.datasets import folders
from export.datasets.faces import Face, first_of_each
from export.datasets.prints import Prints
from export.datasets.real_pairs import Aligner
from export.datasets.simulated_pairs import in_nir
from export.evaluate.galleries import Roll, named
from export.evaluate.table import bounded, table

SIZES = (1, 5, 10)


def report(data: Path, prints: Prints, pipeline: Pipeline) -> str:
    rows = []
    for name, faces in _crowds(data, pipeline).items():
        firsts = [own[0] for own in first_of_each(faces).values()]
        seen = {"visible": faces, "simulated NIR": [in_nir(face, RESERVED) for face in faces]}
        for size in (size for size in SIZES if size < len(firsts)):
            # Each person in turn, with those who follow them.
            groups = [(firsts * 2)[first : first + size] for first in range(len(firsts))]
            rolls = [Roll.of(group, prints, pipeline) for group in groups]
            for light, probes in seen.items():
                rows.append(
                    [f"{name}: {len(firsts)}", size, light, *_errors(rolls, probes, prints)]
                )
    header = ["People", "Enrolled", "At the door", "Strangers accepted", "Enrolled and missed"]
    return table(header, rows)


def _crowds(data: Path, pipeline: Pipeline) -> dict[str, list[Face]]:
    """NUAA's file names begin with the person. Every other camera shows one."""
    crowds: dict[str, list[folders.Item]] = defaultdict(list)
    for item in folders.camera_frames(data):
        if item.kind == folders.LIVE and item.domain == "nuaa":
            crowds["NUAA, one camera"].append(replace(item, person=item.path.name[:4]))
        elif item.kind == folders.LIVE:
            crowds["A camera each"].append(replace(item, person=item.domain))
    aligner = Aligner(pipeline.detector)
    return {name: aligner.faces(items, keep_all=False) for name, items in crowds.items()}


def _errors(rolls: list[Roll], probes: list[Face], prints: Prints) -> list[object]:
    accepted, missed = [], []
    for roll in rolls:
        for face in (face for face in probes if face.picture not in roll.pictures):
            name = named(roll.gallery.identify(prints.probe(face)))
            if face.person in roll.people:
                missed.append(name != face.person)
            else:
                accepted.append(name is not None)
    return [bounded(Rate.of(accepted)), Rate.of(missed)]
