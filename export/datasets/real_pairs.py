"""People who were really photographed in both bands."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from edge.capture.photos import list_photos, read_photo
from edge.errors import InputError
from edge.values import BANDS, Band, Image
from edge.vision.align import SIZE, tight_crop
from edge.vision.detect import Detector
from edge.vision.light import as_grey
from export.datasets.faces import Face
from export.datasets.folders import Item, subfolders
from export.datasets.split import PARTS, SPLIT, Part
from export.progress import progress

log = logging.getLogger(__name__)

# A picture this small is a cut-out face, which the detector finds only with room around it.
CUT_OUT_SIDE = 200


class RealPairs:
    simulated = False

    def __init__(self, name: str, parts: Mapping[Part, list[Item]], aligner: Aligner) -> None:
        self.name, self._parts, self._aligner = name, parts, aligner

    def faces(self, part: Part, band: Band) -> list[Face]:
        """A picture in which no face is found is left out, but in a test it counts as a miss."""
        items = [item for item in self._parts[part] if item.band == band]
        return self._aligner.faces(items, keep_all=part == "test")

    def training_pair(self, rng: np.random.Generator) -> tuple[Image, Image]:
        person = self._trainees[rng.integers(len(self._trainees))]
        nir, visible = (crops[rng.integers(len(crops))] for crops in person)
        return nir, visible

    @cached_property
    def _trainees(self) -> list[tuple[list[Image], list[Image]]]:
        people: dict[str, tuple[list[Image], list[Image]]] = {}
        for face in self.faces("train", "nir") + self.faces("train", "vis"):
            people.setdefault(face.person, ([], []))[face.band == "vis"].append(face.crop)
        return [person for person in people.values() if all(person)]


class Aligner:
    """Aligns each picture once, however many folds it is in."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._done: dict[Path, tuple[Face, bool]] = {}

    def faces(self, items: list[Item], keep_all: bool) -> list[Face]:
        if new := [item for item in items if item.path not in self._done]:
            self._done |= {item.path: self._align(item) for item in progress(new, "Finding faces")}
        done = [self._done[item.path] for item in items]
        return [face for face, found in done if found or keep_all]

    def _align(self, item: Item) -> tuple[Face, bool]:
        image = as_grey(read_photo(item.path)) if item.band == "nir" else read_photo(item.path)
        if max(image.shape[:2]) <= CUT_OUT_SIDE:
            room = max(image.shape[:2]) // 3
            image = cv2.copyMakeBorder(image, room, room, room, room, cv2.BORDER_REPLICATE)
        if found := self._detector.find(image):
            crop = tight_crop(image, found[0].landmarks)
        else:
            log.warning("No face was found in %s.", item.path)
            crop = cv2.resize(image, (SIZE, SIZE))
        return Face(item.person, item.band, item.path, crop), bool(found)


def plain_folders(data: Path) -> dict[Part, list[Item]]:
    """`BAND/PERSON/*` or `PERSON/BAND/*`, in any letter case. Empty if the folder is neither."""
    items = [
        Item(path, data.name, person=person.name, band=band)
        for outer in subfolders(data)
        for inner in subfolders(outer)
        for band in BANDS
        for folder, person in ((outer, inner), (inner, outer))
        if folder.name.lower() == band
        for path in list_photos(inner)
    ]
    if items and len({item.band for item in items}) == 1:
        raise InputError(f"{data} has {items[0].band} pictures only. It needs both vis and nir.")
    parts: dict[Part, list[Item]] = {part: [] for part in PARTS}
    for item in items:
        parts[SPLIT.part(item.person)].append(item)
    return parts if items else {}
