"""Aligned faces to embeddings. The recogniser is a black box, trained on visible light only."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import cv2
import numpy as np

from edge.bundle.session import Model
from edge.errors import ModelError
from edge.values import KINDS, Band, Floats, Image, Kind


class Embedder:
    def __init__(self, recogniser: Model, hallucination: Model) -> None:
        self._recogniser, self._hallucination = recogniser, hallucination

    def probe(self, crops: Mapping[Band, Image]) -> Probe:
        """`crops` holds one face, in each band that saw it."""
        return Probe({kind: crops[band] for band in crops for kind in KINDS[band]}, self._embed)

    def steady(self, crop: Image, band: Band) -> dict[Kind, Floats]:
        """What is stored of an enrolment photo."""
        return dict(self.probe({band: crop}).with_mirror_image)

    def hallucinate(self, nir: Image) -> Image:
        """A guess at the face's brightness by day. Colour would add nothing for the recogniser."""
        luminance: Floats = self._hallucination.run_image(nir)[0][0, 0].clip(0, 1)
        return cv2.merge([cv2.convertScaleAbs(luminance, alpha=255)] * 3)

    def _embed(self, crop: Image, kind: Kind) -> Floats:
        face = self.hallucinate(crop) if kind == "hallucinated" else crop
        return unit_length(self._recogniser.run_image(face)[0].ravel())


class Probe(Mapping[Kind, Floats]):
    """A faceprint that makes each embedding when it is first read. Most frames need only one."""

    def __init__(self, crops: Mapping[Kind, Image], embed: Callable[[Image, Kind], Floats]) -> None:
        self._crops, self._embed = crops, embed
        self._made: dict[Kind, Floats] = {}

    def __getitem__(self, kind: Kind) -> Floats:
        if kind not in self._made:
            self._made[kind] = self._embed(self._crops[kind], kind)
        return self._made[kind]

    def __contains__(self, kind: object) -> bool:
        return kind in self._crops

    def __iter__(self) -> Iterator[Kind]:
        return iter(self._crops)

    def __len__(self) -> int:
        return len(self._crops)

    @cached_property
    def with_mirror_image(self) -> Probe:
        """Twice the work. The person's own scores rise, and strangers' do not."""
        # Not through `self`, or the cycle would keep a stranger's face in memory past its frame.
        plain, embed = Probe(self._crops, self._embed), self._embed
        plain._made = self._made
        return Probe(
            self._crops,
            lambda crop, kind: unit_length(plain[kind] + embed(cv2.flip(crop, 1), kind)),
        )


def unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not lengths.all():
        raise ModelError("A model returned an empty embedding. Reinstall the bundle.")
    return np.asarray(vectors / lengths, np.float32)
