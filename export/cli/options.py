"""What the commands share."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from edge.errors import InputError

Data = Annotated[Path, typer.Option(help="The data folder; docs/training.md shows its layout.")]
BundleFolder = Annotated[Path | None, typer.Option(help="Default: the configured bundle.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Such as vit.depth=8. Repeatable."),
]

TRAINING = ("torch", "sklearn", "safetensors")


def require(*libraries: str) -> None:
    if missing := [name for name in libraries if not find_spec(name)]:
        raise InputError(
            f"This command needs {', '.join(missing)}. In a checkout, run: pip install '.[train]'"
        )
