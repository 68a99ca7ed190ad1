"""The NIR simulator beside real NIR faces, in pictures and in the plain recogniser's scores."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from edge.operations.commission.presentations import evenly
from edge.pipeline import Pipeline
from edge.simulate.nir_looks import RESERVED, WIDE
from edge.values import Floats
from export.datasets.faces import Face
from export.datasets.nir_faces import real_nir
from export.datasets.prints import Prints
from export.datasets.simulated_pairs import SimulatedPairs, in_nir
from export.evaluate.figures import draw_rows, save_figure
from export.evaluate.table import table

SHEET_FACES = 10
MEASURES = ("Strangers, both in NIR", "Strangers, against photos", "Against its own photo")


def report(data: Path, pipeline: Pipeline, out: Path) -> str:
    """The test people are in neither."""
    photos, prints = SimulatedPairs(data).faces("validation", "vis"), Prints(pipeline.embedder)
    groups = {
        "Real": real_nir(data, pipeline.detector, "train", "validation"),
        "Simulated": [in_nir(face, WIDE) for face in photos],
        "Reserved": [in_nir(face, RESERVED) for face in photos],
    }
    scores = {name: _scores(faces, photos, prints) for name, faces in groups.items()}
    sheet = {name: [f.crop for f in evenly(faces, SHEET_FACES)] for name, faces in groups.items()}
    sheet["Hallucinated\nfrom real"] = list(map(pipeline.embedder.hallucinate, sheet["Real"]))
    sheet["Photo"] = [face.crop for face in evenly(photos, SHEET_FACES)]
    figure = Figure(figsize=(12, 10), layout="constrained")
    above, below = np.ravel(np.array(figure.subfigures(2, height_ratios=(2.2, 1))))
    draw_rows(above, sheet)
    for number, axes in enumerate(below.subplots(1, len(MEASURES))):
        for colour, (name, each) in enumerate(scores.items()):
            if len(each[number]):
                axes.hist(
                    each[number], 50, density=True, histtype="step", label=name, color=f"C{colour}"
                )
        axes.set(title=MEASURES[number], xlabel="Similarity", yticks=[])
        axes.legend()
    save_figure(figure, out)
    rows = [[name, len(groups[name]), *map(_summary, each)] for name, each in scores.items()]
    return table(["Similarity", "Faces", *MEASURES], rows)


def _scores(faces: list[Face], photos: list[Face], prints: Prints) -> list[Floats]:
    nir, visible = prints.rows(faces, "nir"), prints.rows(photos)
    within, across = (nir.rows["nir"] @ rows.T for rows in (nir.rows["nir"], visible.rows["vis"]))
    own = np.diag(across) if faces[0].picture == photos[0].picture else np.array([])
    return [within[~nir.same_person(nir)], across[~nir.same_person(visible)], own]


def _summary(scores: Floats) -> str:
    return f"{scores.mean():.2f} ± {scores.std():.2f}" if len(scores) else "-"
