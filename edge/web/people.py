"""Finding people, and each person's page."""

from __future__ import annotations

import io
from datetime import date

from flask import Blueprint, Response, render_template, request, send_file

from edge.operations import directory, history, photos
from edge.operations.consent import Agreed, amend_consent, consents_of
from edge.operations.dates import read_date
from edge.operations.export_people import export_people
from edge.operations.outlook import objection_to, rules_in_force
from edge.operations.people import clean_name, remove_person
from edge.operations.personal_data import export_person
from edge.operations.rules import set_terms
from edge.web.visit import Answer, config, data_url, done, download, running, typed

pages = Blueprint("people", __name__, url_prefix="/people")

PAGE = 50
MAX_OFFSET = 10**9
LATEST_EVENTS = 5


@pages.get("")
def page() -> str:
    offset = min(request.args.get("offset", 0, type=int), MAX_OFFSET)
    found = directory.search_people(config(), typed("q"), typed("group") or None, offset, PAGE)
    groups = rules_in_force(config()).groups
    return render_template("people.html", found=found, offset=offset, size=PAGE, groups=groups)


@pages.get("/export.csv")
def as_csv() -> Response:
    return download(f"{config().terminal.id}-people.csv", "text/csv", export_people(config()))


@pages.get("/<who>")
def person(who: str) -> str:
    found = directory.show_person(config(), who)
    theirs = history.search_events(config(), history.Search(person=found.id), limit=LATEST_EVENTS)
    return render_template(
        "person.html",
        person=found,
        objection=objection_to(config(), found.person),
        groups=rules_in_force(config()).groups,
        photos=[(each, data_url(each.crop)) for each in photos.photos_of(config(), found.id)],
        consents=consents_of(config(), found.id),
        events=theirs.events,
    )


@pages.get("/<who>/data.zip")
def personal_data(who: str) -> Response:
    archive = io.BytesIO()
    found = export_person(config(), who, archive)
    archive.seek(0)
    return send_file(archive, as_attachment=True, download_name=f"{found.id}.zip")


@pages.post("/<who>/name")
def rename(who: str) -> Answer:
    # Checked first, so that a bad name does not leave the id changed.
    name = clean_name(typed("name"))
    directory.set_external_id(config(), who, typed("external_id") or None)
    directory.rename_person(config(), who, name)
    return done("Saved.")


@pages.post("/<who>/terms")
def change_terms(who: str) -> Answer:
    set_terms(config(), who, typed_terms(), typed("shown"))
    return done("Saved.")


@pages.post("/<who>/<any(suspend, resume):action>")
def suspend(who: str, action: str) -> Answer:
    found, terms = set_terms(config(), who, {"suspended": action == "suspend"})
    return done(f"{found.name} is {'' if terms.suspended else 'no longer '}suspended.")


@pages.post("/<who>/consent")
def record_consent(who: str) -> Answer:
    said = Agreed()
    if notice := typed("notice"):
        said["notice"] = notice
    if given := _day("given"):
        said["given"] = given
    if until := _day("until"):
        said["until"] = until
    amend_consent(config(), who, said, is_new=True)
    return done("The consent is recorded.")


@pages.post("/<who>/photos/<int:number>/remove")
def remove_photo(who: str, number: int) -> Answer:
    photos.remove_numbered_photo(config(), who, number, running().give_way)
    return done("The photo is erased.")


@pages.post("/<who>/erase")
def erase(who: str) -> Answer:
    gone = remove_person(config(), who, running().give_way)
    return done(f"{gone.name} is erased.", "/people")


def typed_terms() -> dict[str, object]:
    return {
        "groups": tuple(request.form.getlist("groups")),
        "card": typed("card") or None,
        "valid_from": _day("valid_from"),
        "valid_until": _day("valid_until"),
        "extra_time": "extra_time" in request.form,
    }


def _day(name: str) -> date | None:
    return read_date(typed(name)) if typed(name) else None
