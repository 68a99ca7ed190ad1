"""Strangers who stay at the door and try one pose after another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from edge.simulate.camera import add_noise, photograph
from edge.simulate.nir import to_nir
from edge.simulate.nir_looks import RESERVED
from edge.values import Band, Image
from edge.vision.detect import Detector
from export.datasets import folders
from export.datasets.scenes import read_item, subject_portraits
from export.datasets.simulated_pairs import seeded_by
from export.datasets.split import PARTS

# A second each, at 15 frames a second: longer than any run of frames that the door asks for.
FRAMES_A_POSE = 15
PORTRAIT_POSES, RECORDED_POSES = 5, 10
PORTRAIT_ZOOM = 1.5


@dataclass(frozen=True)
class LongVisit:
    source: str
    band: Band
    poses: list[folders.Item]

    def frames(self, detector: Detector) -> Iterator[Image]:
        """Sensor noise makes each frame fresh."""
        rng = seeded_by(self.poses[0].path)
        for item in self.poses:
            image = read_item(item)
            if item.domain == folders.PORTRAITS:
                image = self._posed(image, detector, rng)
            yield from (add_noise(image, 1.5, rng) for _ in range(FRAMES_A_POSE))

    def _posed(self, portrait: Image, detector: Detector, rng: np.random.Generator) -> Image:
        """Another tilt, slant and light each time; in NIR, another camera."""
        height, width = portrait.shape[:2]
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        moved = (corners + rng.normal(0, 0.04 * width, (4, 2))) * PORTRAIT_ZOOM
        matrix = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
        size = round(width * PORTRAIT_ZOOM), round(height * PORTRAIT_ZOOM)
        image = cv2.warpPerspective(
            portrait, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
        )
        if self.band == "nir" and (found := detector.find(image)):
            return to_nir(image, found[0].landmarks[:2], rng, RESERVED)
        return photograph(image, rng)


def long_visits(data: Path, detector: Detector) -> list[LongVisit]:
    """The test people's portraits, and the live frames of every real recording."""
    portraits = subject_portraits(data, "test", detector)
    people = [
        (list(own) * PORTRAIT_POSES)[:PORTRAIT_POSES] for _, own in groupby(portraits, _person)
    ]
    frames = folders.camera_frames(data) if (data / "liveness").is_dir() else []
    live = [item for item in frames if item.kind == folders.LIVE]
    return [
        *(LongVisit("Portraits, simulated poses", "vis", poses) for poses in people),
        *(LongVisit("Portraits, simulated poses and NIR", "nir", poses) for poses in people),
        *_recorded("Real visible frames", "vis", live),
        *_recorded("Real NIR frames", "nir", folders.nir_faces(data, *PARTS)),
    ]


def _recorded(source: str, band: Band, items: list[folders.Item]) -> Iterator[LongVisit]:
    for _, group in groupby(items, _person):
        frames = list(group)
        for first in range(0, max(1, len(frames) - RECORDED_POSES + 1), RECORDED_POSES):
            yield LongVisit(source, band, frames[first : first + RECORDED_POSES])


def _person(item: folders.Item) -> Path:
    return item.path.parent
