"""Options that name a band or a mode."""

from __future__ import annotations

from enum import Enum
from pathlib import Path

from edge.values import Band


class BandChoice(str, Enum):
    vis = "vis"
    nir = "nir"


class ModeChoice(str, Enum):
    both = "both"
    nir = "nir"
    vis = "vis"


def sources(vis: Path | None, nir: Path | None) -> dict[Band, Path]:
    given: dict[Band, Path | None] = {"vis": vis, "nir": nir}
    return {band: path for band, path in given.items() if path}
