"""Results as Markdown tables, ready for a report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from edge.liveness.rates import Rate


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def bounded(rate: Rate) -> str:
    """With its one-sided 95% bound."""
    if not rate.trials:
        return "-"
    digits = 2 if rate.upper_bound < 0.01 else 1
    shares = f"{rate.value:.{digits}%}; under {rate.upper_bound:.{digits}%}"
    return f"{rate.errors:,}/{rate.trials:,} ({shares})"
