"""LFW's ten folds of pairs, each scored at the best threshold of the other nine."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from edge.errors import InputError
from edge.liveness.rates import Rate
from edge.matching.space import Space
from edge.values import Floats
from export.datasets.faces import Face
from export.datasets.prints import Prints
from export.evaluate.table import bounded, table

FILE_NAME = "pairs.txt"
FOLDS = 10


def report(folder: Path, read: Callable[[Path], Face], prints: Prints, space: Space) -> str:
    pairs = read_pairs(folder, read)
    same = np.array([first.person == second.person for first, second in pairs])
    firsts, seconds = ([pair[side] for pair in pairs] for side in (0, 1))
    plain, probes = prints.rows(firsts).rows, prints.rows(seconds).rows
    templates = prints.rows(firsts, mirrored=True).rows
    scores = {
        "The quantized recogniser alone": plain["vis"] * probes["vis"],
        "As the door compares": space.place(templates, "vis", "vis")
        * space.place(probes, "vis", "vis"),
    }
    errors = {name: ten_fold_errors(each.sum(axis=1), same) for name, each in scores.items()}
    rows = [[name, f"{1 - wrong.value:.2%}", bounded(wrong)] for name, wrong in errors.items()]
    return table(["", "Accuracy", "Wrong"], rows)


def ten_fold_errors(scores: Floats, same: Floats) -> Rate:
    limits, folds = np.linspace(0, 1, 1001), np.arange(len(scores)) * FOLDS // len(scores)
    wrong = (scores >= limits[:, None]) != same
    by_fold = np.array([wrong[:, folds == fold].sum(axis=1) for fold in range(FOLDS)])
    chosen = (by_fold.sum(axis=0) - by_fold).argmin(axis=1)
    return Rate(int(by_fold[np.arange(FOLDS), chosen].sum()), len(scores))


def read_pairs(folder: Path, read: Callable[[Path], Face]) -> list[tuple[Face, Face]]:
    """After a heading, each line is `NAME N M`, or `NAME N NAME M`."""

    def picture(name: str, number: str) -> Face:
        return read(folder / name / f"{name}_{number.zfill(4)}.jpg")

    lines = map(str.split, (folder / FILE_NAME).read_text("utf-8-sig", "replace").splitlines())
    rows = [[*w[:2], w[0], w[2]] if len(w) == 3 else w for w in lines if len(w) > 2]
    if len(rows) < FOLDS or any(len(row) != 4 for row in rows):
        raise InputError(f"{folder / FILE_NAME} is not LFW's list of pairs. Copy it again.")
    return [(picture(*row[:2]), picture(*row[2:])) for row in rows]
