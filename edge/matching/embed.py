"""Aligned faces to embeddings. The recogniser is a black box, trained on visible light only."""

from __future__ import annotations

import cv2
import numpy as np

from edge.bundle.session import Model
from edge.errors import ModelError
from edge.values import Band, Floats, Image

Probe = tuple[Band, Floats]
"""An embedding, and the band that it came from."""


class Embedder:
    def __init__(self, recogniser: Model, hallucination: Model, low_rank: Model) -> None:
        self._recogniser, self._hallucination, self._low_rank = recogniser, hallucination, low_rank

    def embed(self, tight: Image, band: Band) -> Floats:
        """Templates store this as it is, so that the low-rank transform can change later."""
        face = to_picture(self._hallucination.run_image(tight)[0]) if band == "nir" else tight
        return recognise(self._recogniser, face)

    def project(self, embeddings: Floats) -> Floats:
        """Rows of embeddings, moved to the low-rank space in which the two bands agree."""
        return unit_length(self._low_rank.run(embeddings)[0])

    def within_band(self, probe: Probe) -> Floats:
        """The vector to compare with others of its own band."""
        band, embedding = probe
        return self.project(embedding[None])[0] if band == "nir" else embedding

    def similarity(self, first: Probe, second: Probe) -> float:
        rows = np.stack([first[1], second[1]])
        if "nir" in (first[0], second[0]):
            rows = self.project(rows)
        return float(rows[0] @ rows[1])


def to_picture(hallucinated: Floats) -> Image:
    """The hallucination network's output: its guess at how the face would look by day."""
    picture: Image = cv2.merge(list(np.clip(hallucinated[0], 0, 1)))
    return np.asarray(cv2.convertScaleAbs(picture, alpha=255))


def recognise(model: Model, face: Image) -> Floats:
    return unit_length(model.run_image(face)[0].ravel())


def unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not lengths.all():
        raise ModelError("A model returned an empty embedding. Reinstall the bundle.")
    return np.asarray(vectors / lengths, np.float32)
