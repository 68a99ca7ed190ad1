"""The cameras, live. Frames are shown, and never stored."""

from __future__ import annotations

from flask import Blueprint, render_template, request

from edge.operations.outlook import objection_to
from edge.values import Band, Box, Image, Observation
from edge.vision.detect import shrink
from edge.vision.light import as_grey
from edge.web import words
from edge.web.verdicts import STAGES, verdicts
from edge.web.visit import Answer, config, data_url, running

pages = Blueprint("live", __name__)

WAIT_S = 1.5
WIDEST = 640


@pages.get("/")
def page() -> str:
    return render_template("live.html", stages=STAGES)


@pages.get("/alerts")
def alerts() -> str:
    return render_template("alerts.html")


@pages.get("/view")
def view() -> Answer:
    """The next pair that the terminal judges. Nothing is done for it while nobody asks."""
    if not (judged := running().next_view(WAIT_S)):
        return {"hint": "No frames come from the cameras.", "tone": "bad", "bands": {}}
    pair, seen = judged
    against = objection_to(config(), seen.person) if seen.person else None
    stages = verdicts(seen, against, running().state())
    reason, last = against or seen.reason, [each for each in stages if each.text][-1]
    # While someone is enrolled or commissioned with, only how they stand matters.
    is_posing = "stages" not in request.args and "liveness" in seen.took_s
    return {
        "hint": "Good. Hold it there." if is_posing else reason.hint,
        "tone": "good" if is_posing else last.tone,
        "mode": words.MODES[seen.mode],
        "stages": [each._asdict() for each in stages],
        "bands": {band: _picture(band, image, seen) for band, image in pair.images.items()},
    }


def _picture(band: Band, image: Image, seen: Observation) -> dict[str, object]:
    """As the terminal takes it: infrared has no colour, and at night nothing else is searched."""
    small = shrink(image, WIDEST / image.shape[1])
    place = seen.place if seen.mode in (band, "both") else None
    return {
        "picture": data_url(as_grey(small) if band == "nir" else small),
        "box": place and _in_percent(place, image),
    }


def _in_percent(place: Box, image: Image) -> dict[str, str]:
    across = image.shape[0] / image.shape[1]
    shares = {
        "left": 0.5 + place.left * across,
        "top": 0.5 + place.top,
        "width": place.width * across,
        "height": place.height,
    }
    return {side: f"{share:.1%}" for side, share in shares.items()}
