"""What the `people` commands share."""

from __future__ import annotations

from typing import Annotated

import typer

from edge.cli.choices import BandChoice

Light = Annotated[
    BandChoice | None,
    typer.Option(
        case_sensitive=False,
        help="The light that the photos were taken in. Default: vis if in colour, else nir.",
    ),
]


def count_photos(count: int) -> str:
    return f"{count} photo" + "s" * (count != 1)
