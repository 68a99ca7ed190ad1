"""What the finished stages of a run left in its folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch

from edge.errors import InputError
from export.train.recipe import Stage


def result_file(run: Path, stage: Stage) -> Path:
    return run / f"{stage.value}.pt"


def is_finished(run: Path, stage: Stage) -> bool:
    return result_file(run, stage).exists()


def weights(run: Path, stage: Stage) -> dict[str, Any]:
    if not is_finished(run, stage):
        raise InputError(
            f"{run} has no finished {stage.value}. Train it with --only {stage.value}."
        )
    saved: dict[str, Any] = torch.load(result_file(run, stage), weights_only=True)
    return saved
