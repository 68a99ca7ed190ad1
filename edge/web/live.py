"""The cameras, live. Frames are shown, and never stored."""

from __future__ import annotations

from flask import Blueprint, render_template, request

from edge.operations.admission import Conditions, objection
from edge.operations.directory import show_person
from edge.operations.rules import rules_in_force
from edge.values import Box, Image, Observation, Reason
from edge.vision.detect import shrink
from edge.web import words
from edge.web.verdicts import verdicts
from edge.web.visit import Answer, config, data_url, running

pages = Blueprint("live", __name__)

WAIT_S = 1.5
WIDEST = 640


@pages.get("/")
def page() -> str:
    return render_template("live.html")


@pages.get("/view")
def view() -> Answer:
    """The next pair that the terminal judges. Nothing is done for it while nobody asks."""
    if not (judged := running().next_view(WAIT_S)):
        return {"hint": "No frames come from the cameras.", "tone": "bad", "bands": {}}
    pair, seen = judged
    against = _objection(seen)
    stages = verdicts(seen, against, running().state())
    reason, last = against or seen.reason, [each for each in stages if each.text][-1]
    # While someone is enrolled or commissioned with, only how they stand matters.
    is_posing = "stages" not in request.args and "liveness" in seen.took_s
    return {
        "hint": "Good. Hold it there." if is_posing else reason.hint,
        "tone": "good" if is_posing else last.tone,
        "mode": words.MODES[seen.mode],
        "stages": [each._asdict() for each in stages],
        "bands": {
            band: {
                "picture": data_url(shrink(image, min(1, WIDEST / image.shape[1]))),
                "box": seen.place and _in_percent(seen.place, image),
            }
            for band, image in pair.images.items()
        },
    }


def _objection(seen: Observation) -> Reason | None:
    if seen.person is None:
        return None
    state = running().state()
    conditions = Conditions(rules_in_force(config()), frozenset(state.latches), bool(state.clock))
    return objection(config(), conditions, show_person(config(), seen.person.id).terms)


def _in_percent(place: Box, image: Image) -> dict[str, str]:
    across = image.shape[0] / image.shape[1]
    shares = {
        "left": 0.5 + place.left * across,
        "top": 0.5 + place.top,
        "width": place.width * across,
        "height": place.height,
    }
    return {side: f"{share:.1%}" for side, share in shares.items()}
