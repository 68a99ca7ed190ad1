"""Enrolling from the camera, from photos and from a list. The work itself is done by `Tasks`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TypeVar, get_args

from flask import Blueprint, abort, render_template, request

from edge.errors import InputError
from edge.operations.consent import new_consent
from edge.operations.dates import Order
from edge.operations.directory import show_person
from edge.operations.enrol import Claim
from edge.operations.import_people.options import Options
from edge.operations.outlook import rules_in_force
from edge.operations.people import clean_name
from edge.store.consents import Consent
from edge.values import BANDS, Pair, Reason
from edge.web.jobs import Job
from edge.web.people import typed_terms
from edge.web.tasks import Applicant, Tasks
from edge.web.uploads import MAX_FILE_BYTES
from edge.web.visit import Answer, config, done, running, services, typed
from edge.web.words import with_options

pages = Blueprint("enrolment", __name__)

T = TypeVar("T")

POSE_S, POSES = 8.0, 3


@pages.get("/enrol")
def page() -> str:
    person = show_person(config(), typed("person")) if typed("person") else None
    groups, from_photos = rules_in_force(config()).groups, typed("from") == "photos"
    return render_template("enrol.html", person=person, groups=groups, from_photos=from_photos)


@pages.get("/import")
def import_page() -> str:
    latest = services().jobs.latest
    return render_template("import.html", under_way=latest and not latest.outcome and latest.id)


@pages.put("/uploads/<batch>/<int:number>")
def upload(batch: str, number: int) -> Answer:
    request.max_content_length = MAX_FILE_BYTES
    size = request.content_length if request.content_length is not None else abort(411)
    services().uploads.add(batch, number, request.args["path"], size, request.stream)
    return {}


@pages.post("/enrol/camera")
def from_camera() -> Answer:
    applicant = _applicant()
    return _follow(services().jobs.start(Tasks.enrol_pairs, applicant, _poses(), then=ExitStack()))


@pages.post("/enrol/photos")
def from_photos() -> Answer:
    applicant, band = _applicant(), _chosen("band", BANDS)
    folder, cleanup = services().uploads.take(typed("batch"))
    return _follow(services().jobs.start(Tasks.enrol_photos, applicant, folder, band, then=cleanup))


@pages.post("/import")
def import_people() -> Answer:
    options = Options(
        band=_chosen("band", BANDS),
        sync="sync" in request.form,
        dates=_chosen("dates", get_args(Order)),
        encoding=typed("encoding") or None,
        columns=dict(each.rpartition("=")[::2] for each in _listed("columns")),
        enrol_again=_listed("enrol_again"),
        consent=_consent(),
        confined=True,
    )
    folder, cleanup = services().uploads.take(typed("batch"))
    asked = (folder, options, typed("run") != "import", typed("previewed"))
    return _follow(services().jobs.start(Tasks.import_people, *asked, then=cleanup))


@pages.get("/jobs/<name>")
def job(name: str) -> Answer:
    services().jobs.forget_erased()
    latest = services().jobs.latest
    if latest is None or latest.id != name:
        cause = "Another job has run" if latest else "A reload or restart has stopped all jobs"
        raise InputError(f"{cause} since that one began. Look under People for what it did.")
    if (outcome := latest.outcome) and outcome.person_id:
        return done(with_options(outcome.summary), f"/people/{outcome.person_id}")
    return _follow(latest)


def _follow(job: Job) -> Answer:
    # Read once: the job may end meanwhile.
    outcome = job.outcome
    shown = render_template("job.html", progress=job.progress, outcome=outcome)
    return {"html": shown, "follow": None if outcome else f"/jobs/{job.id}"}


def _applicant() -> Applicant:
    # Only what is filled in: with none, someone who is enrolled may gain photos.
    terms = {name: value for name, value in typed_terms().items() if value}
    claim = _chosen("claim", get_args(Claim))
    return Applicant(clean_name(typed("name")), claim, _consent(), terms)


def _consent() -> Consent | None:
    return new_consent(config()) if "consent" in request.form else None


def _listed(name: str) -> list[str]:
    return [each.strip() for each in typed(name).split(";") if each.strip()]


def _chosen(name: str, choices: Sequence[T]) -> T | None:
    return next((choice for choice in choices if choice == typed(name)), None)


def _poses() -> list[Pair]:
    """A few frames whose face was good enough to judge."""
    pairs: list[Pair] = []
    problem, deadline_s = Reason.NO_FACE, time.monotonic() + POSE_S
    while len(pairs) < POSES and time.monotonic() < deadline_s:
        if view := running().next_view(1.0):
            pair, seen = view
            if "liveness" in seen.took_s:
                pairs.append(pair)
            else:
                problem = seen.reason
    if not pairs:
        raise InputError(f"The camera saw no usable face, so nobody was enrolled. {problem.hint}")
    return pairs
