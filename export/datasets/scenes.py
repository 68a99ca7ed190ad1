"""Training pictures, each cut down to its face and surroundings and held in memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.capture.photos import read_photo
from edge.values import Image, Pair
from edge.vision.detect import Detector
from edge.vision.sighting import View, sight
from export.datasets.folders import PORTRAITS, Item
from export.progress import progress

EYE_DISTANCE = 27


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


def read_item(item: Item) -> Image:
    image = read_photo(item.path)
    return _without_black_borders(image) if item.domain == PORTRAITS else image


def _without_black_borders(image: Image) -> Image:
    """LFW pads with black, which on a live sample would teach that a bezel is harmless."""
    lit = image.max(axis=2) > 14
    rows, columns = (np.flatnonzero(lit.mean(axis=axis) > 0.03) for axis in (1, 0))
    return image[rows[0] + 2 : rows[-1] - 1, columns[0] + 2 : columns[-1] - 1]
