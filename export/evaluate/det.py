"""Detection error trade-off plots."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist
from typing import get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge.values import Floats
from export.evaluate.figures import save_figure
from export.evaluate.scores import Trial, Unit, errors, split_scores

TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)


def plot_det(trials: Sequence[Trial], path: Path) -> None:
    """A curve for each camera. The dot marks the bundle's threshold."""
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    for axes, unit in zip(figure.subplots(1, 2), get_args(Unit), strict=True):
        for camera in sorted({trial.camera for trial in trials}):
            _curve(axes, [t for t in trials if (t.camera, t.unit) == (camera, unit)], camera, unit)
        ticks, labels = _probit(np.array(TICKS)), [f"{tick * 100:g}" for tick in TICKS]
        axes.set_xticks(ticks, labels)
        axes.set_yticks(ticks, labels)
        axes.set(title=f"By {unit}", xlabel="APCER: attacks accepted, %")
        axes.set(ylabel="BPCER: live refused, %")
        axes.grid(alpha=0.3)
        axes.legend(loc="upper right")
    save_figure(figure, path)


def _curve(axes: Axes, trials: list[Trial], camera: str, unit: Unit) -> None:
    live, attacks = (np.sort(scores) for scores in split_scores(trials))
    limits = np.unique([*live, *attacks, np.inf])
    accepted = 1 - np.searchsorted(attacks, limits) / max(len(attacks), 1)
    refused = np.searchsorted(live, limits) / max(len(live), 1)
    # A dollar sign in a folder's name would start a formula.
    (line,) = axes.plot(_probit(accepted), _probit(refused), label=camera.replace("$", r"\$"))
    found = errors(trials, unit)
    point = np.nan_to_num([found.attacks_accepted.value, found.live_refused.value])
    axes.plot(*_probit(point), "o", color=line.get_color())


def _probit(rates: Floats) -> Floats:
    """Rates beyond the axes, zero among them, are drawn on the edge."""
    return np.array([NormalDist().inv_cdf(rate) for rate in rates.clip(TICKS[0], TICKS[-1])])
