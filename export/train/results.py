"""What the finished stages of a run leave in its folder, written and read."""

from __future__ import annotations

import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edge.bundle.manifest import Tail
from edge.errors import InputError
from edge.files import replace_file
from edge.matching.space import Space
from export.train.classifiers import Scorer
from export.train.gate import GatePart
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


def save(state: dict[str, Any], path: Path) -> None:
    """Whole or not at all, since a run may be cut short at any moment."""
    content = io.BytesIO()
    torch.save(state, content)
    replace_file(path, content.getvalue())


def gate_state(parts: list[GatePart]) -> dict[str, Any]:
    return {part.role: asdict(part, dict_factory=_with_tensors) for part in parts}


def gate_parts(run: Path) -> list[GatePart]:
    parts = weights(run, Stage.GATE).values()
    return [GatePart(**part | {"scorer": Scorer(**_with_arrays(part["scorer"]))}) for part in parts]


def space_state(space: Space, data: str, recogniser: str) -> dict[str, Any]:
    """`data` names the corpus, and `recogniser` is that model's hash."""
    tails = {pair: dict(tail) for pair, tail in space.tails.items()}
    arrays = _with_tensors(list(vars(space).items()))
    return arrays | {"tails": tails, "data": data, "fitted_to": recogniser}


def fitted_space(run: Path, data: str, recogniser: str) -> Space:
    saved = _with_arrays(weights(run, Stage.LOW_RANK))
    if (data, recogniser) != (saved["data"], saved["fitted_to"]):
        raise InputError(
            f"{run} was trained on other data ({saved['data']}) or with another recogniser. "
            "Give the same --data and --bundle as to `train`."
        )
    tails = {pair: Tail(**tail) for pair, tail in saved["tails"].items()}
    return Space(saved["mean_face"], saved["mean_hallucinated"], saved["transform"], tails)


def _with_tensors(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Tensors load safely from a file, where arrays would need pickle."""
    return {k: torch.tensor(v) if isinstance(v, np.ndarray) else v for k, v in fields}


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: v.numpy() if torch.is_tensor(v) else v for k, v in fields.items()}
