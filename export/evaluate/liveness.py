"""The liveness report, in the terms of ISO/IEC 30107-3."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import get_args

from edge.liveness.rates import Rate
from export.datasets.folders import LIVE
from export.evaluate.scores import Trial, Unit, errors
from export.evaluate.table import table


def report(trials: Sequence[Trial]) -> str:
    cameras = sorted({trial.camera for trial in trials})
    groups = {camera: [trial for trial in trials if trial.camera == camera] for camera in cameras}
    if len(groups) > 1:
        groups["All together"] = list(trials)
    header = ["Camera", "By", "BPCER: live refused", "APCER: attacks accepted", "HTER", "AUC"]
    rows = (_row(name, group, unit) for unit in get_args(Unit) for name, group in groups.items())
    causes = ["Camera", "Live frames lost to the gate", "Attacks it stops", "Live given a hint"]
    return f"{table(header, rows)}\n{table(causes, (_causes(*each) for each in groups.items()))}"


def _row(name: str, trials: list[Trial], unit: Unit) -> list[object]:
    found = errors(trials, unit)
    by_kind = ", ".join(_by_kind([trial for trial in trials if trial.unit == unit]))
    row = [name, unit, found.live_refused, by_kind or "none given"]
    has_both = by_kind and found.live_refused.trials
    return [*row, f"{found.hter:.1%}", f"{found.auc:.3f}"] if has_both else [*row, "-", "-"]


def _by_kind(trials: list[Trial]) -> Iterator[str]:
    for kind in sorted({trial.kind for trial in trials} - {LIVE}):
        yield f"{kind} {Rate.of([trial.accepted for trial in trials if trial.kind == kind])}"


def _causes(name: str, trials: list[Trial]) -> list[object]:
    live = [trial for trial in trials if trial.unit == "frame" and trial.kind == LIVE]
    attacks = [trial for trial in trials if trial.unit == "frame" and trial.kind != LIVE]
    gated = [Rate.of([trial.gated for trial in group]) for group in (live, attacks)]
    return [name, *gated, Rate.of([trial.hinted for trial in live])]
