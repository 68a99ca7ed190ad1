"""`nightgate people list`, `show` and `export`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Annotated

import typer

from edge.access.rules import Terms
from edge.cli.people.words import count_photos
from edge.cli.shell import AsJson, ConfigFile
from edge.config import load_config
from edge.errors import InputError
from edge.operations.consent import consents_of
from edge.operations.directory import MAX_PAGE, photo_numbers, search_people, show_person
from edge.operations.export_people import export_people
from edge.operations.people import list_people
from edge.operations.rules import describe_terms
from edge.store.people import Listing

_SUSPENDED = {None: "by hand", "column": "by their row in a list", "sync": "as a leaver, by --sync"}


def list_(
    search: Annotated[
        str, typer.Argument(help="Words of a name, the start of an id, a card or a group.")
    ] = "",
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show who is enrolled."""
    settings = load_config(config)
    page = search_people(settings, search, limit=MAX_PAGE) if search else None
    people = page.people if page else list_people(settings)
    lines = (json.dumps(_record(each)) if as_json else _line(each) for each in people)
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    if page and page.total > len(people):
        print(f"These are the first {len(people)} of {page.total}.", file=sys.stderr)
    if not people:
        which = f"matches {search!r}" if search else "is enrolled"
        print(f"Nobody {which} in {settings.terminal.state}.", file=sys.stderr)


def show(id_or_name: str, as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show one person's access, and their photos by number."""
    settings = load_config(config)
    who = show_person(settings, id_or_name)
    bands = photo_numbers(settings, who.person)
    if as_json:
        print(json.dumps(_record(who) | {"photo_bands": bands}))
        return
    records = consents_of(settings, who.id)
    facts = {
        "Name": who.name,
        "Id": who.id,
        "External id": who.external_id,
        "Added": who.added[:10],
        "Kept by": who.from_fleet and "the fleet's operator",
        "Access": describe_terms(who.terms) or "any door, at any time",
        "Suspended": who.terms.suspended and _SUSPENDED[who.suspended_by],
        "Consent": f"notice {records[-1].consent.notice}" if records else "none on record",
        "Photos": ", ".join(f"number {number} ({band})" for number, band in bands.items()),
    }
    print("\n".join(f"{label:12} {fact}" for label, fact in facts.items() if fact))


def export(
    id_or_name: Annotated[
        str | None, typer.Argument(help="Whose data to export. Default: the list of everyone.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. Default: standard output.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Write the list as CSV, or all that is held on one person as a ZIP."""
    settings = load_config(config)
    if id_or_name is None:
        with _target(out) as target:
            target.writelines(line.encode() for line in export_people(settings))
        return
    from edge.operations.personal_data import export_person

    if id_or_name.lower().endswith(".csv"):
        raise InputError(f"{id_or_name!r} was taken as a person. Give --out {id_or_name}.")
    if out is None and sys.stdout.isatty():
        raise InputError("One person's data is a ZIP file. Give --out FILE.zip, or redirect it.")
    with _target(out) as target:
        export_person(settings, id_or_name, target)


@contextmanager
def _target(path: Path | None) -> Iterator[IO[bytes]]:
    """A file is private, replaces no other, and is there whole or not at all."""
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        handle = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError as error:
        raise InputError(f"{path} exists already. Name another file, or remove it.") from error
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
    except BaseException:
        path.unlink()
        raise
    print(f"Wrote {path}.", file=sys.stderr)


def _line(who: Listing) -> str:
    name = f"{who.name} [{who.external_id}]" if who.external_id else who.name
    line = f"{who.id}  {count_photos(who.photos):9}  {who.added[:10]}  {name}"
    return f"{line}  {describe_terms(who.terms)}".rstrip()


def _record(who: Listing) -> dict[str, object]:
    record = vars(who) | _fields(who.terms)
    del record["terms"]
    return record


@lru_cache(maxsize=256)
def _fields(terms: Terms) -> dict[str, object]:
    return terms.model_dump(mode="json")
