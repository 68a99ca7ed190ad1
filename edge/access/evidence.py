"""The evidence of one visit (safety rule 3)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from edge.values import ATTACKS, Mode, Observation, Person, Reason

# One stray frame only slows a grant down. This many earn a denial.
ATTACK_FRAMES = 3
EXTRA_PER_ATTACK_FRAME = 3
# After that denial, only a run this long and unbroken grants. It lets in whoever steps up right
# behind a picture, and is far more than the picture would need if it left and came back.
REDEEMING_EXTRA_FRAMES, REDEEMING_S = 15, 3.0
# Someone walking up often matches only once they stop, so "unknown" is not said at once.
UNMATCHED_FRAMES = 8
UNSURE_FRAMES = 30
# The longer a face has gone unmatched or in doubt, the more frames it needs: waiting buys no luck.
DOUBTS_PER_EXTRA_FRAME = 4
MAX_EXTRA_FOR_DOUBTS = 12
# It needs a closer match too: a decade for each tenfold rise in tries, of so many frames each.
# Without that, a stranger who holds one pose after another gets in six to nine times as often.
FRAMES_PER_TRY = 4
MAX_GAP_S = 1.5
REMEMBERED_DIGESTS = 256

_UNMATCHED = frozenset({Reason.UNKNOWN, Reason.NEAR_TIE})
_FAULTS = frozenset({Reason.ERROR, Reason.LENS_COVERED})
# Someone who only walked past is not a visitor, and nothing of them is logged.
_PASSING = frozenset({Reason.NO_FACE, Reason.TOO_FAR, Reason.OFF_CENTRE, Reason.TURNED})


@dataclass(frozen=True)
class Outcome:
    reason: Reason
    mode: Mode
    person: Person | None = None

    @property
    def granted(self) -> bool:
        return self.reason is Reason.MATCH


@dataclass(frozen=True)
class Run:
    """Fresh, live frames in a row that name one person, in one mode."""

    person: Person | None
    mode: Mode
    length: int
    first_s: float
    last_s: float


@dataclass(frozen=True)
class Visit:
    track: int
    run: Run | None = None
    attacks: int = 0
    unsure: int = 0
    unmatched: int = 0
    unmatched_in_a_row: int = 0
    noted: int = 0
    """Fresh frames in which someone stood at the terminal."""
    digests: tuple[int, ...] = ()
    refusal: Outcome | None = None
    """What to report if the visit ends undecided."""
    reported: tuple[Outcome, ...] = ()

    @property
    def granted(self) -> bool:
        return any(outcome.granted for outcome in self.reported)


def weigh(
    visit: Visit, seen: Observation, now_s: float, frames: int
) -> tuple[Visit, Outcome | None]:
    """Adds one observation. An outcome comes back the first time that the visit earns it."""
    least_margin = math.log10(1 + visit.unmatched / FRAMES_PER_TRY)
    if seen.reason is Reason.MATCH and not seen.margin >= least_margin:
        seen = replace(seen, reason=Reason.UNKNOWN, person=None)
    if _breaks_run(visit.run, seen, now_s):
        visit = replace(visit, run=None)
    if seen.reason in _PASSING or not seen.digests.isdisjoint(visit.digests):
        return visit, None
    visit = _count(visit, seen, now_s)
    outcome = _earned(visit, seen, frames)
    if outcome is None or any(_same(outcome, earlier) for earlier in visit.reported):
        return visit, None
    return replace(visit, reported=(*visit.reported, outcome)), outcome


def leave(visit: Visit) -> Outcome | None:
    """The denial owed to a visitor who goes away with no answer."""
    if visit.reported or visit.refusal is None:
        return None
    only_a_glimpse = _weight(visit.refusal.reason) == 0 and visit.noted < UNMATCHED_FRAMES
    return None if only_a_glimpse else visit.refusal


def next_in_line(visit: Visit) -> Visit:
    """For another face on the same track. Doubts of liveness stay, unless a grant answered them."""
    fresh = Visit(visit.track, digests=visit.digests)
    if visit.granted:
        return fresh
    told = tuple(outcome for outcome in visit.reported if outcome.reason in ATTACKS)
    return replace(fresh, attacks=visit.attacks, unsure=visit.unsure, reported=told)


def _breaks_run(run: Run | None, seen: Observation, now_s: float) -> bool:
    """A hint only pauses a run. Any sign of another face, or of a fault, ends it."""
    if run is None or seen.mode != run.mode or now_s - run.last_s > MAX_GAP_S:
        return True
    if seen.reason is Reason.MATCH:
        return seen.person != run.person
    return seen.reason in ATTACKS | _UNMATCHED | {Reason.UNSURE, Reason.CROWDED, *_FAULTS}


def _count(visit: Visit, seen: Observation, now_s: float) -> Visit:
    matched = seen.reason is Reason.MATCH
    refusal = Outcome(Reason.TOO_FEW_FRAMES if matched else seen.reason, seen.mode)
    if visit.refusal and _weight(visit.refusal.reason) > _weight(refusal.reason):
        refusal = visit.refusal
    digests = (*visit.digests, *seen.digests)[-REMEMBERED_DIGESTS:]
    visit = replace(visit, refusal=refusal, digests=digests, noted=visit.noted + 1)
    if matched:
        run = visit.run or Run(seen.person, seen.mode, 0, now_s, now_s)
        run = replace(run, length=run.length + 1, last_s=now_s)
        return replace(visit, run=run, unmatched_in_a_row=0)
    if seen.reason in _UNMATCHED:
        in_a_row = visit.unmatched_in_a_row + 1
        return replace(visit, unmatched=visit.unmatched + 1, unmatched_in_a_row=in_a_row)
    if seen.reason is Reason.UNSURE:
        return replace(visit, unsure=visit.unsure + 1)
    return replace(visit, attacks=visit.attacks + (seen.reason in ATTACKS))


def _earned(visit: Visit, seen: Observation, frames: int) -> Outcome | None:
    if seen.reason in ATTACKS and visit.attacks >= ATTACK_FRAMES:
        return Outcome(seen.reason, seen.mode)
    if seen.reason in _UNMATCHED and visit.unmatched_in_a_row >= UNMATCHED_FRAMES:
        return Outcome(seen.reason, seen.mode)
    if seen.reason is Reason.UNSURE and visit.unsure >= UNSURE_FRAMES and not visit.reported:
        return Outcome(seen.reason, seen.mode)
    if seen.reason is Reason.MATCH and visit.run and _is_enough(visit.run, visit, frames):
        return Outcome(Reason.MATCH, seen.mode, seen.person)
    return None


def _is_enough(run: Run, visit: Visit, frames: int) -> bool:
    doubts = visit.unmatched + visit.unsure
    needed = frames + min(doubts // DOUBTS_PER_EXTRA_FRAME, MAX_EXTRA_FOR_DOUBTS)
    if visit.attacks < ATTACK_FRAMES:
        return run.length >= needed + EXTRA_PER_ATTACK_FRAME * visit.attacks
    lasted_s = run.last_s - run.first_s
    return run.length >= needed + REDEEMING_EXTRA_FRAMES and lasted_s >= REDEEMING_S


def _weight(reason: Reason) -> int:
    """How much a reason tells an operator. Hints tell least."""
    if reason in ATTACKS:
        return 3
    if reason in _UNMATCHED:
        return 2
    return int(reason in (Reason.TOO_FEW_FRAMES, Reason.UNSURE))


def _same(first: Outcome, second: Outcome) -> bool:
    """One visit gets one denial for liveness, one for identity, and one grant a person."""
    return (first.person, _weight(first.reason)) == (second.person, _weight(second.reason))
