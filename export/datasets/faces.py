"""Aligned faces for the matcher, in visible light and in simulated NIR."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from edge.capture.photos import read_photo
from edge.simulate.camera import add_noise
from edge.simulate.canvas import blur
from edge.simulate.nir import to_nir
from edge.values import Floats, Image
from edge.vision.align import TEMPLATE
from export.datasets.folders import Item
from export.datasets.split import SPLIT
from export.progress import progress


def simulated_nir(face: Image, rng: np.random.Generator) -> Image:
    nir = blur(to_nir(face, TEMPLATE[:2], rng), rng.uniform(0.1, 0.9))
    return add_noise(nir, rng.uniform(0, 3), rng)


def read_as_nir(path: Path) -> Image:
    """Seeded by the file's name, so that a picture is the same whatever it is listed with."""
    rng = np.random.default_rng([SPLIT.seed, zlib.crc32(path.name.encode())])
    return simulated_nir(read_photo(path), rng)


def embed_all(items: list[Item], embed: Callable[[Path], Floats], description: str) -> Floats:
    return np.array([embed(item.path) for item in progress(items, description)])


def people_of(items: list[Item]) -> Floats:
    return np.array([item.person for item in items])
