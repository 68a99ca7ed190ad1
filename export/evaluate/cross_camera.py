"""The report on cameras that were left out of training, each in turn."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence

from edge.liveness.rates import Rate
from export.evaluate import liveness
from export.evaluate.folds import Fold, Test
from export.evaluate.scores import errors
from export.evaluate.table import table


def report(folds: Mapping[str, Fold], tests: Sequence[Test]) -> str:
    found = {name: [errors(fold.trials(test)) for test in tests] for name, fold in folds.items()}
    rows: list[list[object]] = [
        [name, *(f"{e.hter:.1%} ({_counts(e.attacks_accepted, e.live_refused)})" for e in results)]
        for name, results in found.items()
    ]
    columns = [[each.hter for each in column] for column in zip(*found.values(), strict=True)]
    rows.append(["Mean", *(f"{statistics.mean(column):.1%}" for column in columns)])
    rows.append(["Worst", *(f"{max(column):.1%}" for column in columns)])
    in_colour = [trial for fold in folds.values() for trial in fold.trials("colour")]
    return (
        "HTER by frame (attacks accepted, live refused):\n\n"
        f"{table(['Camera left out', *tests], rows)}\nIn colour:\n\n{liveness.report(in_colour)}"
    )


def _counts(*rates: Rate) -> str:
    return ", ".join(f"{rate.errors}/{rate.trials}" for rate in rates)
