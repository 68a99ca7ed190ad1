"""`nightgate people set`, `rename` and `remove`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.people.words import Card, Groups, ValidFrom, ValidUntil, count_photos, typed_terms
from edge.cli.shell import ConfigFile
from edge.config import load_config
from edge.operations.directory import rename_person, set_external_id
from edge.operations.people import remove_person
from edge.operations.rules import describe_terms, set_terms


def set_(
    id_or_name: str,
    groups: Groups = None,
    card: Card = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    suspended: Annotated[bool | None, typer.Option("--suspend/--resume")] = None,
    extra_time: Annotated[
        bool | None, typer.Option("--extra-time/--no-extra-time", help="The longer pulse.")
    ] = None,
    external_id: Annotated[
        str | None, typer.Option("--id", help='Their id in your own list. "" removes it.')
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Change a person's access. What is not named stays as it is."""
    flags = {"suspended": suspended, "extra_time": extra_time}
    changes = typed_terms(groups, card, valid_from, valid_until)
    changes |= {key: value for key, value in flags.items() if value is not None}
    settings = load_config(config)
    person, terms = set_terms(settings, id_or_name, changes)
    if external_id is not None:
        set_external_id(settings, person.id, external_id)
    print(f"{person.name} ({person.id}): {describe_terms(terms) or 'any door, at any time'}.")


def rename(id_or_name: str, new_name: str, config: ConfigFile = None) -> None:
    """Change a person's name. Their past events show the new one."""
    person = rename_person(load_config(config), id_or_name, new_name)
    print(f"{person.id} is now called {person.name}.")


def remove(
    id_or_name: str,
    photos: Annotated[
        list[str] | None,
        typer.Option(
            "--photo",
            metavar="NUMBER|FILE",
            help="Erase only this photo: its number in `people show`, or its file. Repeatable.",
        ),
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Erase a person: their name, templates, crops and pairs."""
    settings = load_config(config)
    if not photos:
        person = remove_person(settings, id_or_name)
        print(f"Erased {person.name} ({person.id}).")
        return
    from edge.operations.photos import remove_numbered_photo, remove_photo
    from edge.pipeline import Pipeline

    for photo in photos:
        if photo.isdecimal():
            person, count = remove_numbered_photo(settings, id_or_name, int(photo)), 1
        else:
            person, count = remove_photo(settings, Pipeline(settings), id_or_name, Path(photo))
        print(f"{photo}: erased {count_photos(count)} of {person.name} ({person.id}).", flush=True)
