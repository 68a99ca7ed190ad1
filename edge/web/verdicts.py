"""What each stage made of one frame, so that a refusal can be explained."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from edge.operations.status import State
from edge.values import ATTACKS, Observation, Reason
from edge.web import words

STAGES = ("Face", "Quality", "Liveness", "Identity", "Access", "Door")

_NO_FACE = {Reason.NO_FACE, Reason.TOO_FAR, Reason.CROWDED, Reason.LENS_COVERED, Reason.ERROR}


class Verdict(NamedTuple):
    stage: str
    tone: Literal["good", "doubt", "bad", "idle"]
    text: str


def verdicts(seen: Observation, objection: Reason | None, state: State) -> list[Verdict]:
    """`objection` is what the rules have against whoever was recognised."""
    reached = list(_reached(seen, objection, state))
    return reached + [Verdict(stage, "idle", "") for stage in STAGES[len(reached) :]]


def _reached(seen: Observation, objection: Reason | None, state: State) -> Iterator[Verdict]:
    why = words.reason(seen.reason.value)
    if seen.reason in _NO_FACE:
        yield Verdict("Face", "idle" if seen.reason is Reason.NO_FACE else "doubt", why)
        return
    yield Verdict("Face", "good", "Near enough")
    if "liveness" not in seen.took_s:
        yield Verdict("Quality", "doubt", why)
        return
    yield Verdict("Quality", "good", "Clear")
    if not seen.live:
        tone: Literal["bad", "doubt"] = "bad" if seen.reason in ATTACKS else "doubt"
        yield Verdict("Liveness", tone, f"{why} · {seen.liveness:.2f}")
        return
    yield Verdict("Liveness", "good", f"Live · {seen.liveness:.2f}")
    score = "" if seen.similarity is None else f" · {seen.similarity:.2f}"
    if seen.person is None:
        yield Verdict("Identity", "bad", why + score)
        return
    yield Verdict("Identity", "good", seen.person.name + score)
    if objection:
        yield Verdict("Access", "bad", words.reason(objection.value))
        return
    yield Verdict("Access", "good", "Allowed now")
    if seen.mode not in state.armed:
        yield Verdict("Door", "doubt", "Not armed: stays locked")
    elif state.door and state.door.connected:
        yield Verdict("Door", "good", "Armed")
    else:
        yield Verdict("Door", "bad", "Board not connected" if state.door else "No door configured")
