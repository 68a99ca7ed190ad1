"""Line plots, as points in an SVG that is 100 by 100."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edge.values import Floats
from edge.web.words import duration

MAX_POINTS = 480


class Line(NamedTuple):
    name: str
    latest: str
    points: str


class Plot(NamedTuple):
    title: str
    top: str
    span: str
    lines: list[Line]


def plot(title: str, unit: str, times_s: Floats, series: Mapping[str, Floats]) -> Plot:
    """NaN is left out, and so is a series with nothing else."""
    known = {name: values for name, values in series.items() if not np.isnan(values).all()}
    top = _round_above(max((np.nanmax(values) for values in known.values()), default=0))
    span_s = max(times_s[-1] - times_s[0], 1)
    lines = []
    for name, values in known.items():
        shown = _extremes(values)
        across, down = 100 * (times_s[shown] - times_s[0]) / span_s, 100 - 100 * values[shown] / top
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
        lines.append(Line(name, _figure(values[shown[-1]]) + unit, points))
    return Plot(title, _figure(top) + unit, duration(span_s), lines)


def _extremes(values: Floats) -> list[int]:
    """The lowest and highest of each stretch, so that a short outage still shows in a long day."""
    known = np.flatnonzero(~np.isnan(values))
    kept = {known[0], known[-1]}
    for stretch in np.array_split(known, min(len(known), MAX_POINTS // 2)):
        kept |= {stretch[values[stretch].argmin()], stretch[values[stretch].argmax()]}
    return sorted(kept)


def _round_above(value: float) -> float:
    decade = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(step * decade for step in (1, 2, 4, 6, 8, 10, 20) if step * decade > 1.05 * value)


def _figure(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")
