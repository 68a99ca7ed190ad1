"""What calibration found, for the operator."""

from __future__ import annotations

from edge.bundle.manifest import BandPair
from edge.liveness.rates import Rate
from edge.matching.calibration import Findings
from edge.matching.space import Space
from edge.matching.thresholds import normal_base, threshold
from edge.values import Floats

COMPARISONS: dict[BandPair, str] = {
    "vis-vis": "By day, against photos",
    "vis-nir": "At night, against photos",
    "nir-nir": "Against NIR templates",
}


def write_report(found: Findings, before: Space, templates: int, rate: float) -> str:
    lines = [
        f"{len(found.people)} people have a photo and were seen in NIR. Each met the others.",
        "",
        "| | False matches | 95% bound | Strangers let in, extrapolated | Threshold |",
        "|---|---|---|---|---|",
        *(_row(pair, found, before, templates, rate) for pair in found.strangers),
        "",
        f"The rates are for the thresholds as they were. The target is {_one_in(rate)} visits.",
        "The bound takes the comparisons as independent, but they share faces.",
        "",
        "NIR faces, each with its person left out of the refit:",
        f"  without it  {_misses(found.margins_now)}",
        f"  with it     {_misses(found.margins_refitted)}",
        "The refit does better, and is kept."
        if found.refit_is_better
        else "The refit does not do clearly better, and is dropped.",
    ]
    return "\n".join(lines)


def _row(pair: BandPair, found: Findings, before: Space, templates: int, rate: float) -> str:
    tail, new_tail = (space.raised_to(found.crowd).tails[pair] for space in (before, found.space))
    scores = found.strangers[pair]
    old, new = (threshold(each, templates, rate) for each in (tail, new_tail))
    wrong = Rate.of(scores >= old)
    expected = min(1.0, rate * 10 ** ((normal_base(scores) - tail.base) / tail.per_decade))
    change = f"{old:.4f}, " + (f"tightened to {new:.4f}" if new - old >= 1e-4 else "as before")
    cells = (COMPARISONS[pair], wrong, _one_in(wrong.upper_bound), _one_in(expected), change)
    return f"| {' | '.join(map(str, cells))} |"


def _misses(margins: Floats) -> str:
    return f"{Rate.of(margins < 0)} missed; mean margin {margins.mean():+.2f} decades"


def _one_in(rate: float) -> str:
    return f"1 in {float(f'{1 / rate:.2g}'):,.0f}"
