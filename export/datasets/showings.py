"""Labelled liveness recordings to measure on: plain folders, MSU-MFSD and NUAA's whole frames."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from edge.capture.photos import name_order
from edge.capture.recording import read_frames, recordings_in
from edge.errors import InputError
from edge.values import Image
from export.datasets import nuaa
from export.datasets.folders import LIVE, Item, camera_name, check_cameras, subfolders

# Loose pictures are cut, in name order, into visits of this many frames.
LOOSE_VISIT = 10
# Three seconds of a video: nobody waits at a door for longer.
MAX_VISIT = 90

_MSU_NAME = re.compile(
    r"(real|attack)_client(\d+)_(android|laptop)_SD_(?:(\w+)_)?scene01\.(mp4|mov)", re.IGNORECASE
)


@dataclass(frozen=True)
class Showing:
    """One visit of a person or of a picture."""

    camera: str
    kind: str
    sources: tuple[Path, ...]

    def frames(self) -> Iterator[Image]:
        return itertools.islice(itertools.chain(*map(read_frames, self.sources)), MAX_VISIT)


def read_showings(folder: Path, cameras: Collection[str] = ()) -> list[Showing]:
    """Those of the named cameras, or of all."""
    found = _read(folder)
    if not found:
        raise InputError(f"{folder} holds no recordings of the test people. Unpack all of it.")
    check_cameras(cameras, {each.camera for each in found})
    return [each for each in found if each.camera in cameras or not cameras]


def as_visits(items: Iterable[Item]) -> list[Showing]:
    groups = itertools.groupby(items, lambda item: (item.domain, item.kind))
    return [each for key, group in groups for each in _cut(*key, [item.path for item in group])]


def _read(folder: Path) -> list[Showing]:
    """The layout tells which data set it is. Of the official ones, only the test part is read."""
    if (folder / "scene01").is_dir():
        return list(_msu_mfsd(folder))
    inside = subfolders(folder)
    if root := nuaa.find_root(folder, "raw"):
        return list(_nuaa(root))
    if folder / "liveness" in inside:
        return _read(folder / "liveness")
    cameras = [folder] if _is_camera(folder) else [path for path in inside if _is_camera(path)]
    if not cameras:
        raise InputError(
            f"{folder} is not NUAA or MSU-MFSD, and has no `live` folder. Put people in live/, "
            "and each kind of attack in a folder beside it."
        )
    return [each for camera in cameras for kind in subfolders(camera) for each in _plain(kind)]


def _is_camera(folder: Path) -> bool:
    return any(path.name.lower() == LIVE for path in subfolders(folder))


def _plain(folder: Path) -> Iterator[Showing]:
    camera, kind = camera_name(folder.absolute().parent), folder.name.lower()
    parts, loose = recordings_in(folder)
    yield from (Showing(camera, kind, (part,)) for part in parts)
    yield from _cut(camera, kind, loose)


def _cut(camera: str, kind: str, paths: list[Path]) -> Iterator[Showing]:
    for start in range(0, len(paths), LOOSE_VISIT):
        yield Showing(camera, kind, tuple(paths[start : start + LOOSE_VISIT]))


def _nuaa(root: Path) -> Iterator[Showing]:
    takes = defaultdict(list)
    for picture in nuaa.read_list(root, "raw", "test"):
        takes[LIVE if picture.live else "print", picture.take].append(picture.path)
    for (kind, _), paths in takes.items():
        yield from _cut("nuaa", kind, sorted(paths, key=name_order))


def _msu_mfsd(root: Path) -> Iterator[Showing]:
    try:
        people = set(map(int, (root / "test_sub_list.txt").read_text("utf-8-sig").split()))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read the people's numbers in {root / 'test_sub_list.txt'}. "
            "Unpack the whole of MSU-MFSD there."
        ) from error
    for path in sorted((root / "scene01").glob("*/*")):
        if (name := _MSU_NAME.fullmatch(path.name)) and int(name[2]) in people:
            yield Showing(name[3], name[4] or LIVE, (path,))
