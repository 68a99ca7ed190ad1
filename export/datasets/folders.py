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
    """`liveness/CAMERA/KIND/*`."""
    return [
        Item(path, camera_name(camera), kind.name.lower())
        for camera in subfolders(data / "liveness")
        for kind in subfolders(camera)
        for path in list_photos(kind)
    ]


def camera_name(folder: Path) -> str:
    """NUAA's two recording periods are one camera."""
    return "nuaa" if folder.name.startswith("nuaa") else folder.name


def site_frames(folder: Path) -> list[Item]:
    """`KIND/*`, as `nightgate commission --export` writes them."""
    items = [
        Item(path, TARGET, kind.name.lower(), band="nir" if path.stem.endswith("-nir") else "vis")
        for kind in subfolders(folder)
        for path in list_photos(kind)
    ]
    if not any(item.kind == LIVE for item in items):
        raise InputError(f"{folder} has no `live` folder. Use `nightgate commission --export`.")
    return items


def cameras_named(frames: list[Item], names: Collection[str]) -> list[Item]:
    check_cameras(names, {item.domain for item in frames})
    return [item for item in frames if item.domain in names]


def check_cameras(names: Collection[str], known: set[str]) -> None:
    if unknown := sorted(set(names) - known):
        choices = ", ".join(sorted(known))
        raise InputError(f"No camera is called {unknown[0]!r}. Choose from: {choices}.")


def lfw(data: Path, folder: str, part: Part) -> list[Item]:
    people = [path for path in subfolders(data / folder) if SPLIT.lfw_part(path.name) == part]
    return list(_pictures_of(people, folder, "vis"))


def nir_faces(data: Path, *parts: Part) -> list[Item]:
    people = [path for path in subfolders(data / NIR_FACES) if SPLIT.nir_part(path.name) in parts]
    return list(_pictures_of(people, NIR_FACES, "nir"))


def _pictures_of(people: list[Path], domain: str, band: Band) -> Iterator[Item]:
    for person in people:
        for path in list_photos(person):
            yield Item(path, domain, person=person.name, band=band)


def subfolders(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Unpack any archive; docs/training.md shows the layout."
        )
    return sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")


def by_lower_name(folder: Path) -> dict[str, Path]:
    """The official data sets' lists were written on Windows, which ignores letter case."""
    return {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}


def folder_holding(name: str, folder: Path) -> Path | None:
    """This one, or one just inside it, as an unpacked archive leaves it."""
    return next((f for f in (folder, *subfolders(folder)) if name in by_lower_name(f)), None)
