"""Searching and exporting the log."""

from __future__ import annotations

from dataclasses import fields

from flask import Blueprint, Response, render_template, request

from edge.errors import InputError
from edge.operations import history
from edge.web.visit import config, download, typed

pages = Blueprint("events", __name__, url_prefix="/events")

LATEST = 5


@pages.get("")
def page() -> tuple[str, int]:
    found, problem = history.Page([], None), None
    try:
        found = history.search_events(config(), _wanted(), request.args.get("before", type=int))
    except InputError as error:
        problem = str(error)
    reasons = history.known_reasons(config())
    choices = {"types": history.TYPES, "decisions": history.DECISIONS, "reasons": reasons}
    filters = {name: text for name, text in vars(_wanted()).items() if text}
    shown = render_template("events.html", found=found, problem=problem, filters=filters, **choices)
    return shown, 400 if problem else 200


@pages.get("/decisions")
def decisions() -> str:
    found = history.search_events(config(), history.Search(type="access"), limit=LATEST)
    return render_template("decisions.html", events=found.events)


@pages.get("/export.csv")
def as_csv() -> Response:
    events = history.export_events(config(), wanted=_wanted())
    return download(f"{_file_name()}.csv", "text/csv", history.csv_lines(config(), events))


@pages.get("/export.jsonl")
def as_json_lines() -> Response:
    lines = (f"{event.to_json()}\n" for event in history.export_events(config(), wanted=_wanted()))
    return download(f"{_file_name()}.jsonl", "application/jsonl", lines)


def _wanted() -> history.Search:
    return history.Search(**{each.name: typed(each.name) for each in fields(history.Search)})


def _file_name() -> str:
    return f"{config().terminal.id}-events"
