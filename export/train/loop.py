"""The training loop that both networks use: seeded, resumable, with progress."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from export.datasets.split import SPLIT
from export.progress import progress
from export.train.results import save

log = logging.getLogger(__name__)

CHECKPOINT_EVERY = 100


def fit(
    model: nn.Module,
    batch_loss: Callable[[np.random.Generator], Tensor],
    steps: int,
    peak_rate: float,
    checkpoint: Path,
    seed: int = 0,
) -> None:
    """Trains `model` in place, going on from `checkpoint` if there is one."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, weight_decay=0.02)
    first, losses = _resume(model, optimiser, checkpoint), []
    model.train()
    for step in progress(range(first, steps), f"Training {checkpoint.stem}"):
        optimiser.param_groups[0]["lr"] = peak_rate * _rate_share(step, steps)
        # Seeded by step, so that a resumed run sees the batches that an unbroken one would.
        rng = np.random.default_rng([SPLIT.seed, seed, step])
        torch.manual_seed(int(rng.integers(2**31)))
        loss = batch_loss(rng)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            log.info(
                "%s: step %d of %d, loss %.4f", checkpoint.stem, step + 1, steps, np.mean(losses)
            )
            losses.clear()
            _save(model, optimiser, step + 1, checkpoint)
    model.eval()


def fast_floats() -> torch.autocast:
    """Where the processor lacks bfloat16, emulating it would be slower than float32."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def _rate_share(step: int, steps: int) -> float:
    """A short warm-up, then half a cosine down to zero."""
    return min(1.0, (step + 1) / min(50, steps / 5)) * (1 + math.cos(math.pi * step / steps)) / 2


def _resume(model: nn.Module, optimiser: torch.optim.Optimizer, checkpoint: Path) -> int:
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, weights_only=True)
    model.load_state_dict(saved["model"])
    optimiser.load_state_dict(saved["optimiser"])
    return int(saved["step"])


def _save(model: nn.Module, optimiser: torch.optim.Optimizer, step: int, checkpoint: Path) -> None:
    state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "step": step}
    save(state, checkpoint)
