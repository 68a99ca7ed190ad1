"""Finding the photos that a cell names, though it was typed on another computer."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from edge.capture.photos import SUFFIXES, list_photos
from edge.errors import InputError
from edge.operations.enrol import MAX_PHOTOS

MAX_DEPTH = 30
USUAL_FOLDERS = ("photos", "images", "pictures", "fotos")


class Found(NamedTuple):
    photos: list[Path]
    stand_ins: dict[Path, str]
    """Those that only the end of a path led to, with that path."""
    missing: list[str]
    """Why each of the others is."""


class PhotoFinder:
    def __init__(self, folder: Path, confined: bool) -> None:
        self._folder, self._confined = folder, confined
        # Every row may name one large folder.
        self._photos_in = cache(lambda path: list_photos(path)[: MAX_PHOTOS + 1])
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, cell: str) -> Found:
        """A cell names files, or a folder of them."""
        with suppress(InputError):
            return self._photos(cell)
        found = Found([], {}, [])
        names = filter(None, map(str.strip, re.split(r"[;|\n]|(?<=\.\w{3}),|(?<=\.\w{4}),", cell)))
        for name in list(names)[: MAX_PHOTOS + 1]:
            try:
                one = self._photos(name)
                found.photos.extend(one.photos)
                found.stand_ins.update(one.stand_ins)
            except InputError as error:
                found.missing.append(str(error))
        return found

    def _photos(self, typed: str) -> Found:
        if re.match(r"https?://", typed, re.IGNORECASE):
            raise InputError(f"{typed!r} is a link. Download the photo, and name the file.")
        path = PureWindowsPath(typed.strip('"').removeprefix("file://"))
        parts = path.parts[bool(path.anchor) :]
        places = [(self._folder, (each, *parts)) for each in USUAL_FOLDERS]
        if not path.anchor:
            places.insert(0, (self._folder, parts))
        else:
            # A path of another computer's, whose last folders may have come with the list.
            places = [(self._folder, parts[start:]) for start in range(len(parts))] + places
            places = [(Path("/"), parts)] * (not path.drive) + places
        for start, steps in places if 0 < len(parts) <= MAX_DEPTH else ():
            if (found := self._follow(start, steps)) and self._may_read(found):
                photos = self._photos_in(found) if found.is_dir() else [found]
                photos = list(filter(self._may_read, photos))
                is_guess = path.anchor and start is self._folder
                return Found(photos, dict.fromkeys(photos, typed) if is_guess else {}, [])
        raise InputError(f"There is no photo {typed!r}. Give its path from the list's folder.")

    def _follow(self, place: Path, steps: tuple[str, ...]) -> Path | None:
        for step in steps:
            # Unlike Path.exists, this raises for no name.
            if os.path.exists(place / step):  # noqa: PTH110
                place /= step
            elif len(alike := self._listing(place).get(_fold(step), [])) == 1:
                place = alike[0]
            else:
                return None
        return place

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        """By name as Windows compares it, and a picture also without its extension."""
        if folder not in self._listings:
            found = self._listings[folder] = defaultdict(list)
            with suppress(OSError):
                for path in folder.iterdir():
                    found[_fold(path.name)].append(path)
                    if path.suffix.lower() in SUFFIXES:
                        found[_fold(path.stem)].append(path)
        return self._listings[folder]

    def _may_read(self, path: Path) -> bool:
        return not self._confined or path.resolve().is_relative_to(self._folder.resolve())


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
