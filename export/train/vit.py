"""Training the ViT: first its head, then its adapters. The feature noise ends with training."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge.bundle.session import to_tensor
from edge.vision.align import wide_crop
from export.datasets.samples import Sampler
from export.train.loop import fit
from export.train.recipe import VitRecipe
from export.train.vit_model import AdaptiveVit, pretrained_vit

PEAK_RATE = 1e-3
# For going on from finished weights with a site's few samples.
FINE_RATE = 3e-4
HEAD_SHARE = 0.05
COSINE_WEIGHT = 0.1
# Some simulated attacks show no sign of being one, so no label is quite certain.
LABEL_SMOOTHING = 0.02


def train_vit(
    sampler: Sampler, recipe: VitRecipe, folder: Path, start: dict[str, Tensor] | None = None
) -> AdaptiveVit:
    """From ImageNet's weights, or on from `start`. Checkpoints go in `folder`."""
    torch.manual_seed(recipe.seed)
    model = AdaptiveVit(recipe) if start else pretrained_vit(recipe)
    loss = _batch_loss(model, sampler, recipe)
    if start:
        model.load_state_dict(start)
    else:
        model.unfreeze("head")
        head_steps = round(HEAD_SHARE * recipe.steps)
        fit(model, loss, head_steps, PEAK_RATE, folder / "head.checkpoint", recipe.seed + 1)
        model.unfreeze("head", "adapter", "fwt")
    rate = FINE_RATE if start else PEAK_RATE
    fit(model, loss, recipe.steps, rate, folder / "vit.checkpoint", recipe.seed)
    return model


def _batch_loss(
    model: AdaptiveVit, sampler: Sampler, recipe: VitRecipe
) -> Callable[[np.random.Generator], Tensor]:
    def loss(rng: np.random.Generator) -> Tensor:
        batch = sampler.batch(rng)
        crops = [wide_crop(sample.image, sample.landmarks, recipe.size) for sample in batch]
        pictures = np.concatenate([to_tensor(crop, model.input) for crop in crops])
        live = torch.tensor([float(sample.live) for sample in batch])
        error = functional.binary_cross_entropy_with_logits(
            model(torch.from_numpy(pictures))[0][:, 0],
            live.clamp(LABEL_SMOOTHING, 1 - LABEL_SMOOTHING),
        )
        return error + COSINE_WEIGHT * model.cosine_loss() if recipe.cosine_loss else error

    return loss
