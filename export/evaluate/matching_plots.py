"""The matcher in pictures: CMC and DET curves, and a sheet of faces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from edge.values import Image
from export.evaluate.figures import draw_rows, save_figure
from export.evaluate.ranking import Ranking

LAST_RANK = 20


def plot_cmc(rankings: Mapping[str, Ranking], title: str, path: Path) -> None:
    figure, ranks = Figure(layout="constrained"), np.arange(1, LAST_RANK + 1)
    axes = figure.subplots()
    for name, ranking in rankings.items():
        axes.plot(ranks, 100 * (ranking.ranks <= ranks[:, None]).mean(axis=1), label=name)
    axes.set(xlabel="Rank", ylabel="Own person within it, %", xticks=[1, 5, 10, 15, 20])
    _finish(figure, title, path)


def plot_det(rankings: Mapping[str, Ranking], title: str, path: Path) -> None:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for name, ranking in rankings.items():
        strangers = ranking.strangers
        passing = np.unique(np.geomspace(1, len(strangers), 200).astype(int))
        missed = (ranking.own < strangers[-passing, None]).mean(axis=1)
        axes.plot(passing / len(strangers), 100 * missed, label=name)
    axes.set(xscale="log", xlabel="False-match rate", ylabel="Own person missed, %")
    _finish(figure, title, path)


def plot_sheet(rows: Mapping[str, Sequence[Image]], path: Path) -> None:
    figure = Figure(figsize=(12, 1.5 * len(rows)), layout="constrained")
    draw_rows(figure, rows)
    save_figure(figure, path)


def _finish(figure: Figure, title: str, path: Path) -> None:
    figure.axes[0].set_title(title, parse_math=False)
    figure.axes[0].grid(alpha=0.3)
    figure.axes[0].legend()
    save_figure(figure, path)
