"""`nightgate people add`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.people.words import (
    Card,
    Groups,
    Light,
    ValidFrom,
    ValidUntil,
    count_photos,
    typed_terms,
)
from edge.cli.privacy import Agreed, Notice, typed_consent
from edge.cli.shell import ConfigFile
from edge.config import load_config
from edge.errors import InputError
from edge.operations.people import clean_name
from edge.values import Band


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
    groups: Groups = None,
    card: Card = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    agreed: Agreed = False,
    notice: Notice = None,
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
    consent = typed_consent(settings, agreed, notice)
    changes = typed_terms(groups, card, valid_from, valid_until)
    light: Band | None = band.value if band else None
    pipeline = Pipeline(settings)
    made = read_templates(pipeline, photos, light)
    done = enrol(
        settings, pipeline, name, made, claim, consent, filter(Path.is_file, photos), changes
    )
    who, count = f"{done.person.name} ({done.person.id})", len(done.added)
    if done.is_new:
        print(f"Enrolled {who} from {count_photos(count)}.")
    else:
        print(
            f"Added {count_photos(count)} to {who}."
            if count
            else f"{who} already has these photos."
        )
    for note in done.notes(light):
        print(f"{done.person.name}: {note}", file=sys.stderr)
