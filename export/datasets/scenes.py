"""Training pictures, each cut down to its face and surroundings and held in memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.capture.photos import read_photo
from edge.values import Floats, Image
from edge.vision.align import tight_crop
from edge.vision.detect import Detector, Face, shrink
from export.datasets.folders import PORTRAITS, Item
from export.progress import progress

EYE_DISTANCE = 30
# In eye distances each way: the wide crop's 3.2, and room to shake it.
REACH = 4.0


@dataclass(frozen=True)
class Scene:
    item: Item
    image: Image
    landmarks: Floats
    tight: Image
    """Cut from the full-size picture, so that it keeps the texture that the gate reads."""


def load_scenes(items: list[Item], detector: Detector) -> list[Scene]:
    """Pictures in which no face is found are left out."""
    scenes = []
    for item in progress(items, "Finding faces"):
        image = read_item(item)
        faces = detector.find(image)
        if faces:
            scenes.append(_scene(item, image, faces[0]))
    return scenes


def read_item(item: Item) -> Image:
    image = read_photo(item.path)
    return _without_black_borders(image) if item.domain == PORTRAITS else image


def _scene(item: Item, image: Image, face: Face) -> Scene:
    # The box is a steadier measure than the eyes when the head is turned.
    unit = max(face.eye_distance, face.box.size / 2.6)
    centre = face.landmarks.mean(axis=0)
    left, top = np.maximum(centre - REACH * unit, 0).astype(int)
    right, bottom = (centre + REACH * unit).astype(int)
    scale = min(1.0, EYE_DISTANCE / unit)
    region = shrink(image[top:bottom, left:right], scale).copy()
    landmarks = (face.landmarks - np.array([left, top])) * scale
    return Scene(item, region, landmarks, tight_crop(image, face.landmarks))


def _without_black_borders(image: Image) -> Image:
    """LFW pads with black, which on a live sample would teach that a bezel is harmless."""
    lit = image.max(axis=2) > 14
    rows, columns = (np.flatnonzero(lit.mean(axis=axis) > 0.03) for axis in (1, 0))
    return image[rows[0] + 2 : rows[-1] - 1, columns[0] + 2 : columns[-1] - 1]
