"""The NUAA Photograph Imposter Database, in its official layout."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.errors import InputError
from export.datasets.folders import by_lower_name, folder_holding

Edition = Literal["raw", "normalized"]
"""Whole frames, or 64 x 64 grey faces."""


@dataclass(frozen=True)
class Picture:
    path: Path
    live: bool

    @property
    def person(self) -> str:
        return self.path.parent.name

    @property
    def session(self) -> str:
        """Names run person, glasses, pose, session, number."""
        return self.path.stem.split("_")[-2]

    @property
    def take(self) -> str:
        return self.path.stem.rpartition("_")[0]


def find_root(folder: Path, edition: Edition) -> Path | None:
    return folder_holding(f"client_test_{edition}.txt", folder)


def normalized_only(folder: Path) -> Path | None:
    return None if find_root(folder, "raw") else find_root(folder, "normalized")


def read_list(root: Path, edition: Edition, part: Literal["train", "test"]) -> list[Picture]:
    names, pictures = by_lower_name(root), []
    for side in ("client", "imposter"):
        try:
            lines = names[f"{side}_{part}_{edition}.txt"].read_text("utf-8-sig", "replace")
            folder = names[side + edition]
        except KeyError as error:
            raise InputError(f"{root} has no {error}. Unpack the whole of NUAA there.") from error
        # The lists were written on Windows, and some copies put a drive and folders in front.
        paths = [line.strip().replace("\\", "/").split("/")[-2:] for line in lines.splitlines()]
        pictures += [Picture(folder.joinpath(*path), side == "client") for path in paths if path[0]]
    return pictures
