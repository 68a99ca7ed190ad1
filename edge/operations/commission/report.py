"""The commissioning report, in Markdown."""

from __future__ import annotations

from edge.liveness.rates import Rate
from edge.operations.commission.trial import Trial
from edge.values import Mode


def write_report(trial: Trial, terminal: str, mode: Mode, time: str) -> str:
    adaptation, (live, attacks) = trial.adaptation, trial.adapted_on
    rates = {f"Accepted: {kind}": rate for kind, rate in trial.attacks_accepted.items()}
    rates |= {
        "Refused: live": trial.live_refused,
        "Refused: the new person": trial.newcomer_refused,
    }
    outcome = "PASSED. The mode is armed." if trial.passed else "FAILED. The mode is not armed."
    learned = "Adapted" if adaptation.judge.heads else "No correction was kept after adapting"
    lines = [
        f"# Commissioning of {terminal}, mode {mode}",
        f"\n{outcome}",
        *(f"\n- {failure}" for failure in trial.failures()),
        f"\n{time}, liveness model {adaptation.judge.version}.",
        "\n| Presentations not adapted on | Errors | True rate, at most (95%) |\n|---|---|---|",
        *(f"| {name} | {rate} | {_bound(rate)} |" for name, rate in rates.items()),
        f"\n{learned} on {live} live and {attacks} attack presentations.",
        f"Errors on simulated views of two held-out portraits: {adaptation.before} before, "
        f"{adaptation.after} after.",
        "The bounds hold for attacks like those shown. Masks were not tested.",
    ]
    return "\n".join(lines) + "\n"


def _bound(rate: Rate) -> str:
    return f"{rate.upper_bound:.0%}" if rate.trials else "untested"
