"""Training pictures, each cut down to its face and surroundings and held in memory."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.capture.photos import read_photo
from edge.values import Image, Pair
from edge.vision.detect import Detector
from edge.vision.sighting import View, sight
from export.datasets.folders import PORTRAITS, Item, lfw
from export.datasets.split import Part
from export.progress import progress

EYE_DISTANCE = 27
# A bystander of this size stays the further face, however the picture is slanted.
CLEARLY_SMALLER = 0.75


@dataclass(frozen=True)
class Scene:
    item: Item
    view: View


def load_scenes(items: list[Item], detector: Detector) -> list[Scene]:
    """Pictures in which no face is found are left out."""
    return [
        Scene(item, view.cut_out(EYE_DISTANCE))
        for item in progress(items, "Finding faces")
        for view in sight(Pair({item.band: read_item(item)}, 0.0), detector).views
    ]


def subject_portraits(data: Path, part: Part, detector: Detector) -> list[Item]:
    """Those whose nearest face is the one in the middle. Any other is not the person named."""
    return [item for item in lfw(data, PORTRAITS, part) if _shows_its_subject(item, detector)]


def _shows_its_subject(item: Item, detector: Detector) -> bool:
    image = read_photo(item.path)
    middle, faces = np.array(image.shape[1::-1]) / 2, detector.find(image)
    rivals = (face for face in faces[1:] if face.box.size > CLEARLY_SMALLER * faces[0].box.size)
    is_central = faces and np.abs(faces[0].box.centre - middle).max() < faces[0].box.size / 2
    return bool(is_central) and not any(rivals)


def read_item(item: Item) -> Image:
    image = read_photo(item.path)
    return _without_black_borders(image) if item.domain == PORTRAITS else image


def _without_black_borders(image: Image) -> Image:
    """LFW pads with black, which on a live sample would teach that a bezel is harmless."""
    lit = image.max(axis=2) > 14
    rows, columns = (np.flatnonzero(lit.mean(axis=axis) > 0.03) for axis in (1, 0))
    return image[rows[0] + 2 : rows[-1] - 1, columns[0] + 2 : columns[-1] - 1]
