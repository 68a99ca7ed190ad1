"""Training the ViT: first its head, then its adapters. The feature noise ends with training."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.bundle.session import to_tensor
from export.datasets.samples import Sample, Sampler
from export.train.loop import fast_floats, fit
from export.train.recipe import VitRecipe
from export.train.vit_model import PATCH, AdaptiveVit, pretrained_vit

PEAK_RATE = 2.5e-3
# For going on from finished weights with a site's few samples.
FINE_RATE = 3e-4
HEAD_SHARE = 0.05
COSINE_WEIGHT = 0.1
# Some simulated attacks show no sign of being one, so no label is quite certain.
LABEL_SMOOTHING = 0.02
WHITENING_BATCHES = 120
# Of the mean variance. It keeps whitening from magnifying the rounding noise of int8.
WHITENING_FLOOR = 0.1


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
    _whiten_on_live_faces(model, sampler, min(WHITENING_BATCHES, recipe.steps))
    return model


def _batch_loss(
    model: AdaptiveVit, sampler: Sampler, recipe: VitRecipe
) -> Callable[[np.random.Generator], Tensor]:
    def loss(rng: np.random.Generator) -> Tensor:
        batch = sampler.batch(rng)
        live = torch.tensor([float(sample.live) for sample in batch])
        with fast_floats():
            odds, cover = model.odds_with_cover(_pictures(batch, model))
        error = functional.binary_cross_entropy_with_logits(
            odds.float(), live.clamp(LABEL_SMOOTHING, 1 - LABEL_SMOOTHING)
        )
        error = error + _cover_loss(cover.float(), batch, recipe.size // PATCH)
        return error + COSINE_WEIGHT * model.cosine_loss() if recipe.cosine_loss else error

    return loss


def _cover_loss(odds: Tensor, batch: list[Sample], cells: int) -> Tensor:
    """One label a picture is learned from whatever is easiest. One a patch teaches its edges."""
    covers = {
        number: cv2.resize(
            sample.crop(sample.cover, 8 * cells),
            (cells, cells),
            interpolation=cv2.INTER_AREA,
        )
        for number, sample in enumerate(batch)
        if sample.cover is not None
    }
    truth = torch.from_numpy(np.array([*covers.values()])).flatten(1) / 255
    return functional.binary_cross_entropy_with_logits(odds[[*covers]], truth)


@torch.no_grad()
def _whiten_on_live_faces(model: AdaptiveVit, sampler: Sampler, batches: int) -> None:
    """`edge.liveness.adapt` says why a site's adaptation needs this."""
    nn.init.eye_(model.whiten.weight)
    nn.init.zeros_(model.whiten.bias)
    rng = np.random.default_rng(0)
    faces = ([sample for sample in sampler.batch(rng) if sample.live] for _ in range(batches))
    features = torch.cat([model(_pictures(batch, model))[1] for batch in faces])
    variances, axes = torch.linalg.eigh(torch.cov(features.T))
    matrix = axes * (variances + WHITENING_FLOOR * variances.mean()).rsqrt() @ axes.T
    model.whiten.weight.copy_(matrix)
    model.whiten.bias.copy_(-matrix @ features.mean(dim=0))


def _pictures(batch: list[Sample], model: AdaptiveVit) -> Tensor:
    crops = [sample.crop(sample.image, model.input.shape[-1]) for sample in batch]
    return torch.from_numpy(np.concatenate([to_tensor(crop, model.input) for crop in crops]))
