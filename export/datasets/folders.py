"""Listing the pictures in a data folder, laid out as docs/training.md describes."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from edge.capture.photos import list_photos
from edge.errors import InputError
from edge.values import Band
from export.datasets.split import SPLIT, Part

LIVE = "live"
PORTRAITS = "lfw-portraits"
ALIGNED = "lfw-aligned"
NIR_FACES = "nir-faces"
TARGET = "site"


@dataclass(frozen=True)
class Item:
    path: Path
    domain: str
    """A camera, or a collection of portraits."""
    kind: str = LIVE
    """`live`, or the kind of attack."""
    person: str = ""
    band: Band = "vis"


def camera_frames(data: Path) -> list[Item]:
    """`liveness/CAMERA/KIND/*`. NUAA's two recording periods are one camera."""
    return [
        Item(path, "nuaa" if camera.name.startswith("nuaa") else camera.name, kind.name)
        for camera in _subfolders(data / "liveness")
        for kind in _subfolders(camera)
        for path in list_photos(kind)
    ]


def cameras_named(frames: list[Item], names: Collection[str]) -> list[Item]:
    known = sorted({item.domain for item in frames})
    for name in names:
        if name not in known:
            raise InputError(f"No camera is called {name!r}. Choose from: {', '.join(known)}.")
    return [item for item in frames if item.domain in names]


def lfw(data: Path, folder: str, part: Part) -> list[Item]:
    people = [path for path in _subfolders(data / folder) if SPLIT.lfw_part(path.name) == part]
    return list(_pictures_of(people, folder, "vis"))


def nir_faces(data: Path, *parts: Part) -> list[Item]:
    people = [path for path in _subfolders(data / NIR_FACES) if SPLIT.nir_part(path.name) in parts]
    return list(_pictures_of(people, NIR_FACES, "nir"))


def _pictures_of(people: list[Path], domain: str, band: Band) -> Iterator[Item]:
    for person in people:
        for path in list_photos(person):
            yield Item(path, domain, person=person.name, band=band)


def _subfolders(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. docs/training.md shows the layout of --data.")
    return sorted(path for path in folder.iterdir() if path.is_dir())
