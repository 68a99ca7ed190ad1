"""What the plots share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure

from edge.errors import InputError
from edge.values import Image


def draw_rows(figure: Figure | SubFigure, rows: Mapping[str, Sequence[Image]]) -> None:
    for axes, (name, faces) in zip(figure.subplots(len(rows)), rows.items(), strict=True):
        axes.imshow(np.hstack(faces)[..., ::-1])
        axes.set(xticks=[], yticks=[], ylabel=name, anchor="W")


def save_figure(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, format=path.suffix[1:] or "png")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {path}: {error}. Name a .png or .svg file.") from error
