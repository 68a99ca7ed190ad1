"""Commissioning as guided steps, and arming."""

from __future__ import annotations

from flask import Blueprint, render_template
from markdown_it import MarkdownIt
from markupsafe import Markup

from edge.operations import arming
from edge.operations.commission.steps import last_report, steps_of
from edge.values import Mode
from edge.web.visit import Answer, config, done, services

pages = Blueprint("commission", __name__, url_prefix="/commission")

_MODE = "<any(both, nir, vis):mode>"
# Nothing else, so that no link, picture or HTML in a report's file comes to life.
_markdown = MarkdownIt("zero").enable(["heading", "list", "table"])


@pages.get("")
def page() -> str:
    progress = services().guide.progress()
    if progress and not progress.is_over:
        return render_template("commissioning.html", **_step())
    reports = {
        mode: Markup(_markdown.render(report))
        for mode in config().cameras.modes
        if (report := last_report(config(), mode))
    }
    return render_template("commission.html", progress=progress, reports=reports)


@pages.get("/step")
def step() -> str | Answer:
    progress = services().guide.progress()
    if progress is None or progress.is_over:
        return done(None, wait=True)
    return render_template("commission_step.html", **_step())


@pages.post(f"/begin/{_MODE}")
def begin(mode: Mode) -> Answer:
    services().guide.begin(mode)
    return done(None)


@pages.post("/look/<int:number>")
def look(number: int) -> Answer:
    services().guide.look(number)
    return {}


@pages.post("/cancel")
def cancel() -> Answer:
    services().guide.cancel()
    return done(None)


@pages.post(f"/arm/{_MODE}")
def arm(mode: Mode) -> Answer:
    arming.arm_by_force(config(), [mode])
    return done("Armed untested. This is logged.", wait=True)


@pages.post(f"/disarm/{_MODE}")
def disarm(mode: Mode) -> Answer:
    arming.disarm(config(), [mode])
    return done("Disarmed. In that mode the terminal watches, and never unlocks.", wait=True)


def _step() -> dict[str, object]:
    progress = services().guide.progress()
    return {"progress": progress, "steps": steps_of(progress.mode) if progress else []}
