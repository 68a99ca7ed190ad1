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

from edge.simulate.attack import hold_up_at_random
from edge.simulate.camera import photograph
from edge.simulate.nir import to_nir
from edge.simulate.reframe import backdrop_from, reframe
from edge.simulate.skin import darken_skin
from edge.values import Floats, Image
from edge.vision.align import FAR_REACH, far_crop, wide_crop
from edge.vision.light import as_grey
from export.datasets.folders import LIVE, NIR_FACES, PORTRAITS, TARGET
from export.datasets.scenes import Scene

T = TypeVar("T")

# Pairs of one live sample and one attack in a batch. Portraits get most, for their many people.
PORTRAIT_PAIRS, CAMERA_PAIRS, NIR_PAIRS, TARGET_PAIRS = 9, 5, 2, 4
# Of the attacks drawn from a camera, the rest are simulated from its live frames.
REAL_ATTACK_SHARE = 0.75
GREY_SHARE = 0.15
NIR_SHARE = 0.2
DARK_SKIN_SHARE = 0.3
FAR_SHARE = 0.35


@dataclass(frozen=True)
class Sample:
    image: Image
    landmarks: Floats
    live: bool
    domain: str
    colour: bool
    cover: Image | None
    """White where a screen or a sheet is. For a real attack, that is not known."""
    far: bool
    """Whether the ViT gets its far crop, and not its wide one."""

    def crop(self, layer: Image, size: int) -> Image:
        return (far_crop if self.far else wide_crop)(layer, self.landmarks, size)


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
        image, eyes, band_draw = scene.view.image, scene.view.landmarks[:2], rng.random()
        if band_draw < NIR_SHARE and scene.item.band == "vis":
            image = to_nir(image, eyes, rng)
        elif domain == PORTRAITS and rng.random() < DARK_SKIN_SHARE:
            image = darken_skin(image, eyes, rng)
        cover = np.zeros(image.shape[:2], np.uint8)
        far = rng.random() < FAR_SHARE
        if simulate:
            # A portrait ends where the wide crop does, so edges further out would be lost.
            growth = rng.uniform(1, FAR_REACH) if far and domain != PORTRAITS else 1.0
            backdrop = backdrop_from(_pick(self._scenes, rng).view.image, rng)
            image, cover = hold_up_at_random(image, eyes, backdrop, rng, growth)
        if rng.random() < 0.85:
            image = photograph(image, rng)
        colour = scene.item.band == "vis" and band_draw >= NIR_SHARE + GREY_SHARE
        layers = cv2.merge([image if colour else as_grey(image), cover])
        layers, landmarks = reframe(layers, scene.view.landmarks, rng)
        known = layers[..., 3] if live or simulate else None
        image = cv2.cvtColor(layers, cv2.COLOR_BGRA2BGR)
        return Sample(image, landmarks, live, domain, colour, known, far)


def _pick(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]
