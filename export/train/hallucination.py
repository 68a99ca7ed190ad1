"""Training the hallucination CNN on mined patches (Lezama, Qiu and Sapiro, CVPR 2017).

Its loss is on pixels alone, because the recogniser is a black box.
"""

from __future__ import annotations

import logging
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge.errors import InputError
from edge.values import Floats
from export.datasets.faces import Corpus
from export.datasets.split import SPLIT
from export.progress import progress
from export.train.hallucination_model import LEAST_SPREAD, Hallucinator
from export.train.loop import fast_floats, fit
from export.train.patches import PATCH, mine
from export.train.recipe import HallucinationRecipe

log = logging.getLogger(__name__)

WINDOWS = 6
BATCH = 64
PEAK_RATE = 4e-3
# Pixel error alone is least for a soft, dull face. Local structure is what the recogniser reads.
PIXEL_WEIGHT, EDGE_WEIGHT, STRUCTURE_WEIGHT = 0.3, 1.0, 2.0


def train_hallucination(
    corpus: Corpus, recipe: HallucinationRecipe, checkpoint: Path
) -> Hallucinator:
    patches, corners = _mine_corpus(corpus, recipe.pairs)
    torch.manual_seed(SPLIT.seed)
    model = Hallucinator()
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # Not in the stub.

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.integers(len(patches), size=BATCH)
        nir, visible = torch.from_numpy(patches[chosen]).float().chunk(2, dim=1)
        with fast_floats():
            guess = model.on_patches(nir, torch.from_numpy(corners[chosen]))
        return _loss(guess, visible)

    fit(model, batch_loss, recipe.steps, PEAK_RATE, checkpoint)
    return model


def _mine_corpus(corpus: Corpus, pairs: int) -> tuple[Floats, Floats]:
    """Each patch's NIR and luminance, in its whole face's standard deviations; and its corner."""
    rng, count = np.random.default_rng(SPLIT.seed), 0
    patches = np.empty((pairs * WINDOWS, 2, PATCH, PATCH), np.float16)
    corners = np.empty((len(patches), 2), np.int64)
    for number in progress(range(pairs), "Mining patches"):
        pair = corpus.training_pair(rng)
        faces = [cv2.cvtColor(f[:, :: (1, -1)[number % 2]], cv2.COLOR_BGR2GRAY) for f in pair]
        means, spreads = np.array([(f.mean(), f.std()) for f in faces]).T[..., None, None]
        for patch in mine(faces[0], faces[1], WINDOWS, rng):
            patches[count] = (patch.pixels - means) / (spreads + 255 * LEAST_SPREAD)
            corners[count], count = patch.corner, count + 1
    log.info("Kept %d of %d patches.", count, len(patches))
    if count < min(BATCH, len(patches) / 10):
        raise InputError(
            f"Only {count} patches of {corpus.name} match across the bands. Check that each "
            "person's two folders show that person, facing the camera."
        )
    return patches[:count], corners[:count]


def _loss(guess: Tensor, visible: Tensor) -> Tensor:
    error = guess - visible
    edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    halves = (functional.avg_pool2d(each, 2) for each in (guess, visible))
    structure = _unlikeness(guess, visible) + _unlikeness(*halves)
    return PIXEL_WEIGHT * error.abs().mean() + EDGE_WEIGHT * edges + STRUCTURE_WEIGHT * structure


def _unlikeness(first: Tensor, second: Tensor) -> Tensor:
    """One less the contrast and structure terms of SSIM."""

    def covariance(a: Tensor, b: Tensor) -> Tensor:
        product, mean_a, mean_b = (functional.avg_pool2d(each, 8, 4) for each in (a * b, a, b))
        return product - mean_a * mean_b

    spread = covariance(first, first) + covariance(second, second)
    return ((spread - 2 * covariance(first, second)) / (spread + 0.01)).mean()
