"""Adapting on some presentations, and testing on the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edge.liveness.judge import Judge
from edge.liveness.rates import Rate
from edge.operations.commission.adaptation import Adaptation, adapt
from edge.operations.commission.presentations import Presentation, is_accepted
from edge.pipeline import Pipeline

MIN_TESTS = 10
MIN_NEWCOMER = 3
MAX_LIVE_REFUSED = 0.1
# The fewest that a terminal can be set to ask for, and so the easiest for an attack.
FRAMES = 3


@dataclass(frozen=True)
class Trial:
    adaptation: Adaptation
    adapted_on: tuple[int, int]
    """Live presentations, and attacks."""
    attacks_accepted: dict[str, Rate]
    live_refused: Rate
    newcomer_refused: Rate

    @property
    def passed(self) -> bool:
        return not any(self.failures())

    def failures(self) -> Iterator[str]:
        """Each with what to do about it."""
        attacks, live = self.attacks_accepted.values(), self.live_refused
        if accepted := sum(rate.errors for rate in attacks):
            yield (
                f"Attacks were accepted: {accepted}. Aim the camera so that it sees the head and "
                "shoulders, light the scene evenly, and commission again with more showings."
            )
        if live.errors > MAX_LIVE_REFUSED * live.trials:
            yield f"Too many live presentations were refused: {live}. Improve the light and repeat."
        elif 2 * self.newcomer_refused.errors > self.newcomer_refused.trials:
            yield "The person it did not adapt on was mostly refused. Repeat with more people."
        yield from self.shortages()

    def shortages(self) -> Iterator[str]:
        """What keeps this from being a test at all."""
        attacks = sum(rate.trials for rate in self.attacks_accepted.values())
        for name, count in (("attack", attacks), ("live", self.live_refused.trials)):
            if count < MIN_TESTS:
                yield (
                    f"Only {count} {name} presentations were left to test on; {MIN_TESTS} are "
                    "needed. Add showings that differ in place, pose or distance."
                )
        if self.newcomer_refused.trials < MIN_NEWCOMER:
            yield f"A second live person is needed, with {MIN_NEWCOMER} or more presentations."


def run_trial(pipeline: Pipeline, presentations: Sequence[Presentation]) -> Trial:
    taught = [each for each in presentations if each.use == "adapt"]
    live, attacks = (
        [
            view
            for each in taught
            if each.live == label
            for shot in each.shots
            for view in shot.views
        ]
        for label in (True, False)
    )
    adaptation = adapt(pipeline.judge, pipeline.detector, live, attacks)
    results = [
        (each, _gets_in(each, adaptation.judge)) for each in presentations if each.use != "adapt"
    ]
    kinds = sorted({each.kind for each in presentations if not each.live})
    return Trial(
        adaptation,
        (sum(each.live for each in taught), sum(not each.live for each in taught)),
        {kind: Rate.of([ok for each, ok in results if each.kind == kind]) for kind in kinds},
        Rate.of([not ok for each, ok in results if each.live]),
        Rate.of([not ok for each, ok in results if each.use == "newcomer"]),
    )


def _gets_in(presentation: Presentation, judge: Judge) -> bool:
    """Whoever holds a picture can start a new visit at will, so its bad frames do not count."""
    cues = [shot.verdict(judge) for shot in presentation.shots]
    if presentation.live:
        return is_accepted(cues, FRAMES)
    return sum(cue.live is True for cue in cues) >= min(FRAMES, len(cues))
