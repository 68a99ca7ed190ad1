"""What the `people` commands share."""

from __future__ import annotations

from typing import Annotated

import typer

from edge.cli.choices import BandChoice
from edge.operations.dates import read_date
from edge.operations.import_people.cells import read_groups

Light = Annotated[
    BandChoice | None,
    typer.Option(
        case_sensitive=False,
        help="The light that the photos were taken in. Default: vis if in colour, else nir.",
    ),
]
Groups = Annotated[str | None, typer.Option(metavar="A,B", help='With "", any door at any time.')]
Card = Annotated[
    str | None, typer.Option(metavar="[FACILITY:]NUMBER", help='For a panel. "" removes it.')
]
ValidFrom = Annotated[
    str | None, typer.Option("--from", metavar="DATE", help='The first day. "" removes it.')
]
ValidUntil = Annotated[
    str | None, typer.Option("--until", metavar="DATE", help='The last day. "" removes it.')
]


def typed_terms(
    groups: str | None, card: str | None, valid_from: str | None, valid_until: str | None
) -> dict[str, object]:
    """The fields of `Terms` whose options were given."""
    changes: dict[str, object] = {}
    if groups is not None:
        changes["groups"] = read_groups(groups)
    if card is not None:
        changes["card"] = card or None
    for key, typed in (("valid_from", valid_from), ("valid_until", valid_until)):
        if typed is not None:
            changes[key] = read_date(typed) if typed else None
    return changes


def count_photos(count: int) -> str:
    return f"{count} photo" + "s" * (count != 1)
