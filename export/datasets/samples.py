"""Endless liveness samples, half live and half attack, in which only the attack marks the label.

Each portrait and each live frame also appears as a simulated attack, so that no face is learned
as "live". Both classes are turned grey, turned to simulated NIR, cut off by the frame's edge and
passed through simulated cameras at the same rates.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from edge.simulate.attack import Medium, Outline, hold_up
from edge.simulate.camera import photograph
from edge.simulate.nir import to_nir
from edge.simulate.skin import darken_skin
from edge.values import Floats, Image
from edge.vision.light import as_grey
from export.datasets.folders import LIVE, NIR_FACES, PORTRAITS, TARGET
from export.datasets.scenes import Scene

T = TypeVar("T")

# Pairs of one live sample and one attack in a batch. Portraits get most, for their many people.
PORTRAIT_PAIRS, CAMERA_PAIRS, NIR_PAIRS, TARGET_PAIRS = 8, 7, 1, 4
# Of the attacks drawn from a camera, the rest are simulated from its live frames.
REAL_ATTACK_SHARE = 0.75
GREY_SHARE = 0.15
NIR_SHARE = 0.2
DARK_SKIN_SHARE = 0.3
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


@dataclass(frozen=True)
class Sample:
    image: Image
    landmarks: Floats
    live: bool
    domain: str
    colour: bool


class Sampler:
    def __init__(self, scenes: list[Scene]) -> None:
        self._scenes = scenes
        self._groups: dict[tuple[str, bool], list[Scene]] = defaultdict(list)
        for scene in scenes:
            self._groups[scene.item.domain, scene.item.kind == LIVE].append(scene)
        domains = {domain for domain, _ in self._groups}
        self._cameras = sorted(domains - {PORTRAITS, NIR_FACES, TARGET})
        pairs = {PORTRAITS: PORTRAIT_PAIRS, NIR_FACES: NIR_PAIRS, TARGET: TARGET_PAIRS}
        self._always = [d for d, count in pairs.items() if d in domains for _ in range(count)]

    def batch(self, rng: np.random.Generator) -> list[Sample]:
        """As many live samples as attacks from every source, and from a site's few shots."""
        cameras = itertools.cycle(rng.permutation(self._cameras).tolist())
        domains = [*self._always, *itertools.islice(cameras, max(CAMERA_PAIRS, len(self._cameras)))]
        return [self._draw(domain, live, rng) for domain in domains for live in (True, False)]

    def _draw(self, domain: str, live: bool, rng: np.random.Generator) -> Sample:
        real_attacks = self._groups[domain, False]
        simulate = not live and not (real_attacks and rng.random() < REAL_ATTACK_SHARE)
        scene = _pick(self._groups[domain, live or simulate], rng)
        image, eyes, band_draw = scene.image, scene.landmarks[:2], rng.random()
        if band_draw < NIR_SHARE and scene.item.band == "vis":
            image = to_nir(image, eyes, rng)
        elif domain == PORTRAITS and rng.random() < DARK_SKIN_SHARE:
            image = darken_skin(image, eyes, rng)
        if simulate:
            medium: Medium = "screen" if rng.random() < 0.5 else "print"
            image = hold_up(image, eyes, self._backdrop(rng), medium, Outline.random(rng), rng)
        if rng.random() < 0.85:
            image = photograph(image, rng)
        colour = scene.item.band == "vis" and band_draw >= NIR_SHARE + GREY_SHARE
        image, landmarks = _reframe(image if colour else as_grey(image), scene.landmarks, rng)
        return Sample(image, landmarks, live, domain, colour)

    def _backdrop(self, rng: np.random.Generator) -> Image:
        """Part of someone's room or chest, as if they were holding the picture."""
        image = _pick(self._scenes, rng).image
        height, width = (np.array(image.shape[:2]) * rng.uniform(0.35, 1)).astype(int)
        top, left = rng.integers(0, np.array(image.shape[:2]) - (height, width) + 1)
        return image[top : top + height, left : left + width]


def _reframe(image: Image, landmarks: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """Mirrors, cuts off at the frame's edge, and shakes the landmarks as a detector does."""
    if rng.random() < 0.5:
        image = cv2.flip(image, 1)
        landmarks = (landmarks * (-1, 1) + (image.shape[1] - 1, 0))[MIRRORED_LANDMARKS]
    centre, unit = landmarks.mean(axis=0), float(np.ptp(landmarks, axis=0).max())
    reach = np.where(rng.random((2, 2)) < 0.08, rng.uniform(1.4, 2.8, (2, 2)), 99) * unit
    left, top = np.maximum(centre - reach[0], 0).astype(int)
    right, bottom = (centre + reach[1]).astype(int)
    turn = rng.normal(0, 0.06)
    shake = np.array([[1, turn], [-turn, 1]]) * np.exp(rng.normal(0, 0.08))
    shaken = (landmarks - centre) @ shake + centre + rng.normal(0, 0.07 * unit, 2)
    return image[top:bottom, left:right], shaken - (left, top)


def _pick(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]
