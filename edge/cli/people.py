"""`nightgate people`."""

from __future__ import annotations

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.choices import BandChoice
from edge.cli.shell import AsJson, ConfigFile, new_app
from edge.config import load_config
from edge.errors import InputError
from edge.operations.dates import read_date
from edge.operations.people import clean_name, list_people, remove_person
from edge.operations.rules import describe_terms, set_terms

if TYPE_CHECKING:
    from edge.operations.enrol import Enrolment

app = new_app("Enrol, list and erase people.")

Light = Annotated[
    BandChoice | None,
    typer.Option(
        case_sensitive=False,
        help="The light that the photos were taken in. Default: vis if in colour, else nir.",
    ),
]


@app.command()
def add(
    name: str,
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...", help="One face in each.")],
    band: Light = None,
    namesake: Annotated[
        bool, typer.Option("--namesake", help="A new person, though the name is taken.")
    ] = False,
    same_person: Annotated[
        bool, typer.Option("--same-person", help="Take photos that look unlike. This is logged.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Enrol a person, or add photos to one who is enrolled."""
    from edge.capture.photos import SUFFIXES
    from edge.operations.enrol import Claim, enrol, read_templates
    from edge.pipeline import Pipeline

    if Path(name).suffix.lower() in SUFFIXES or not (photos[0].suffix or photos[0].exists()):
        raise InputError(
            f"{name!r} was taken as the name and {str(photos[0])!r} as a photo. Give the name "
            'first, in quotes: nightgate people add "Ada Lovelace" ada.jpg'
        )
    settings, name = load_config(config), clean_name(name)
    if namesake and same_person:
        raise InputError("Give --namesake with one photo first, then --same-person with their id.")
    claim: Claim | None = "namesake" if namesake else "same person" if same_person else None
    pipeline = Pipeline(settings)
    made = read_templates(pipeline, photos, band.value if band else None)
    done = enrol(settings, pipeline, name, made, claim)
    who, count = f"{done.person.name} ({done.person.id})", len(done.added)
    if done.is_new:
        print(f"Enrolled {who} from {_photos(count)}.")
    else:
        print(f"Added {_photos(count)} to {who}." if count else f"{who} already has these photos.")
    _say_if_grey(done, band)


@app.command("import")
def import_(
    folder: Annotated[Path, typer.Argument(help="Holds NAME/*.jpg for each person.")],
    band: Light = None,
    config: ConfigFile = None,
) -> None:
    """Enrol everyone in a folder. Exits 2 if anyone is refused; the rest are enrolled."""
    from edge.operations.import_people import import_folder
    from edge.pipeline import Pipeline

    settings, counts = load_config(config), Counter[str]()
    for path, done in import_folder(
        settings, Pipeline(settings), folder, band.value if band else None
    ):
        if isinstance(done, InputError):
            counts["refused"] += 1
            print(f"{path.name}: {done}", file=sys.stderr)
        else:
            counts.update(people=int(done.is_new), photos=len(done.added))
            _say_if_grey(done, band)
    print(
        f"New people: {counts['people']}. New photos: {counts['photos']}. "
        f"Refused: {counts['refused']}."
    )
    raise typer.Exit(2 if counts["refused"] else 0)


@app.command("list")
def list_(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show who is enrolled."""
    settings = load_config(config)
    people = list_people(settings)
    for person in people:
        line = f"{person.id}  {_photos(person.photos):9}  {person.added[:10]}  {person.name}"
        if as_json:
            record = vars(person) | person.terms.model_dump(mode="json")
            print(json.dumps({key: value for key, value in record.items() if key != "terms"}))
        else:
            print(f"{line}  {describe_terms(person.terms)}".rstrip())
    if not people:
        print(f"Nobody is enrolled in {settings.terminal.state}.", file=sys.stderr)


@app.command("set")
def set_(
    id_or_name: str,
    groups: Annotated[
        str | None, typer.Option(metavar="A,B", help='With "", any door at any time.')
    ] = None,
    card: Annotated[
        str | None, typer.Option(metavar="[FACILITY:]NUMBER", help='For a panel. "" removes it.')
    ] = None,
    valid_from: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help='The first day. "" removes it.')
    ] = None,
    valid_until: Annotated[
        str | None, typer.Option("--until", metavar="DATE", help='The last day. "" removes it.')
    ] = None,
    suspended: Annotated[bool | None, typer.Option("--suspend/--resume")] = None,
    extra_time: Annotated[
        bool | None, typer.Option("--extra-time/--no-extra-time", help="The longer pulse.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Change a person's access. What is not named stays as it is."""
    changes: dict[str, object] = {"suspended": suspended, "extra_time": extra_time}
    changes = {key: value for key, value in changes.items() if value is not None}
    if groups is not None:
        changes["groups"] = tuple(name for name in re.split("[,;]", groups) if name.strip())
    if card is not None:
        changes["card"] = card or None
    for key, typed in (("valid_from", valid_from), ("valid_until", valid_until)):
        if typed is not None:
            changes[key] = read_date(typed) if typed else None
    person, terms = set_terms(load_config(config), id_or_name, changes)
    print(f"{person.name} ({person.id}): {describe_terms(terms) or 'any door, at any time'}.")


@app.command()
def remove(
    id_or_name: str,
    photos: Annotated[
        list[Path] | None,
        typer.Option("--photo", metavar="FILE", help="Erase only this enrolled photo. Repeatable."),
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Erase a person: their name, templates, crops and pairs."""
    settings = load_config(config)
    if not photos:
        person = remove_person(settings, id_or_name)
        print(f"Erased {person.name} ({person.id}).")
        return
    from edge.operations.photos import remove_photo
    from edge.pipeline import Pipeline

    pipeline = Pipeline(settings)
    for photo in photos:
        person, count = remove_photo(settings, pipeline, id_or_name, photo)
        print(f"{photo}: erased {_photos(count)} of {person.name} ({person.id}).", flush=True)


def _say_if_grey(done: Enrolment, band: BandChoice | None) -> None:
    if band is None and any(template.band == "nir" for template in done.added):
        print(
            f"{done.person.name}: a photo with no colour was taken as infrared. If it is an "
            "ordinary black-and-white photo, remove it and enrol it with --band vis.",
            file=sys.stderr,
        )


def _photos(count: int) -> str:
    return f"{count} photo" + "s" * (count != 1)
