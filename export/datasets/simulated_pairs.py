"""Aligned visible faces, and simulated NIR made from them."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

import cv2
import numpy as np

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.simulate.nir import to_nir
from edge.simulate.nir_looks import RESERVED, WIDE, Family
from edge.values import Band, Image
from edge.vision.align import SIZE, TEMPLATE
from export.datasets import folders
from export.datasets.faces import Face
from export.datasets.split import SPLIT, Part

# How far two detections of one face lie apart: degrees, share of its size, and pixels.
TURN, ZOOM, SHIFT = 2.0, 0.025, 1.0


class SimulatedPairs:
    name = f"{folders.ALIGNED}, with simulated NIR"
    simulated = True

    def __init__(self, data: Path) -> None:
        self._data = data
        self._read: dict[tuple[Part, Band], list[Face]] = {}

    def faces(self, part: Part, band: Band) -> list[Face]:
        """The test people, and they alone, get the simulator's reserved settings."""
        if (part, band) not in self._read:
            if band == "vis":
                faces = [read_face(i.path) for i in folders.lfw(self._data, folders.ALIGNED, part)]
            else:
                family = RESERVED if part == "test" else WIDE
                faces = [in_nir(face, family) for face in self.faces(part, "vis")]
            self._read[part, band] = faces
        return self._read[part, band]

    def training_pair(self, rng: np.random.Generator) -> tuple[Image, Image]:
        faces = self.faces("train", "vis")
        visible = faces[rng.integers(len(faces))].crop
        moved = cv2.getRotationMatrix2D(TEMPLATE[2], rng.normal(0, TURN), rng.normal(1, ZOOM))
        moved = moved + np.column_stack([np.zeros((2, 2)), rng.normal(0, SHIFT, 2)])
        nir = to_nir(visible, TEMPLATE[:2], rng, WIDE)
        size, border = (SIZE, SIZE), cv2.BORDER_REPLICATE
        return cv2.warpAffine(nir, moved, size, None, cv2.INTER_LANCZOS4, border), visible


def read_face(path: Path) -> Face:
    crop = read_photo(path)
    if crop.shape[:2] != (SIZE, SIZE):
        raise InputError(f"{path} is not an aligned face of {SIZE} x {SIZE} pixels. Remove it.")
    return Face(path.parent.name, "vis", path, crop)


def in_nir(face: Face, family: Family) -> Face:
    crop = to_nir(face.crop, TEMPLATE[:2], seeded_by(face.picture), family)
    return Face(face.person, "nir", face.picture, crop)


def seeded_by(picture: Path) -> np.random.Generator:
    """By the file's name, so that a picture is the same whatever it is listed with."""
    return np.random.default_rng([SPLIT.seed, zlib.crc32(os.fsencode(picture.name))])
