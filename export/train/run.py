"""A training run: a folder that holds its recipe, its checkpoints and its finished weights."""

from __future__ import annotations

import logging
from collections.abc import Collection
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edge.bundle.loader import Bundle
from edge.errors import InputError
from edge.vision.detect import Detector
from export.datasets import folders
from export.datasets.samples import Sampler
from export.datasets.scenes import Scene, load_scenes
from export.train.classifiers import Scorer
from export.train.gate import GatePart, train_gate
from export.train.hallucination import Hallucinator, train_hallucination
from export.train.low_rank import train_low_rank
from export.train.recipe import Recipe, Stage
from export.train.vit import train_vit

log = logging.getLogger(__name__)


def is_finished(run: Path, stage: Stage) -> bool:
    return (run / f"{stage.value}.pt").exists()


def weights(run: Path, stage: Stage) -> dict[str, Any]:
    """What a finished stage left in the run's folder."""
    if not is_finished(run, stage):
        raise InputError(
            f"{run} has no finished {stage.value}. Train it with --only {stage.value}."
        )
    saved: dict[str, Any] = torch.load(run / f"{stage.value}.pt", weights_only=True)
    return saved


def gate_parts(run: Path) -> list[GatePart]:
    parts = weights(run, Stage.GATE).values()
    return [GatePart(**part | {"scorer": Scorer(**_with_arrays(part["scorer"]))}) for part in parts]


class Run:
    def __init__(self, folder: Path, data: Path, recipe: Recipe, base: Bundle) -> None:
        """`base` supplies the detector and the recogniser, which are never trained."""
        self._folder, self._data, self._recipe, self._base = folder, data, recipe, base
        frames = folders.camera_frames(data)
        held_out = set(folders.cameras_named(frames, recipe.held_out))
        self._frames = [item for item in frames if item not in held_out]
        self._frames += folders.site_frames(recipe.site) if recipe.site else []
        self._start = _starting_weights(recipe)
        recipe.claim(folder)

    def train(self, stages: Collection[Stage]) -> None:
        """Stages that are finished are kept, and one that was cut short goes on."""
        for stage in Stage:
            path = self._folder / f"{stage.value}.pt"
            if stage in stages and not path.exists():
                partial = path.with_suffix(".unfinished")
                torch.save(self._train(stage, path.with_suffix(".checkpoint")), partial)
                partial.replace(path)
                log.info("Wrote %s", path)

    def _train(self, stage: Stage, checkpoint: Path) -> dict[str, Any]:
        recipe = self._recipe
        if stage is Stage.GATE:
            parts = train_gate(self._scenes, recipe.gate)
            return {part.role: asdict(part, dict_factory=_with_tensors) for part in parts}
        if stage is Stage.VIT:
            sampler = Sampler(self._scenes)
            return train_vit(sampler, recipe.vit, self._folder, self._start).state_dict()
        faces = folders.lfw(self._data, folders.ALIGNED, "train")
        if stage is Stage.HALLUCINATION:
            return train_hallucination(faces, recipe.hallucination.steps, checkpoint).state_dict()
        hallucinator = Hallucinator().eval()
        hallucinator.load_state_dict(weights(self._folder, Stage.HALLUCINATION))
        transform = train_low_rank(faces, hallucinator, self._base.load("recogniser"))
        fitted_to = self._base.manifest.models["recogniser"].sha256
        return {"transform": torch.tensor(transform), "fitted_to": fitted_to}

    @cached_property
    def _scenes(self) -> list[Scene]:
        portraits = folders.lfw(self._data, folders.PORTRAITS, "train")
        items = self._frames + portraits + folders.nir_faces(self._data, "train", "validation")
        return load_scenes(items, Detector(self._base.load("detector")))


def _starting_weights(recipe: Recipe) -> dict[str, Any] | None:
    if recipe.start is None:
        return None
    shape = {"depth", "size", "adapters", "fwt"}
    theirs = Recipe.of(recipe.start).vit.model_dump(include=shape)
    if theirs != recipe.vit.model_dump(include=shape):
        settings = " ".join(f"--set vit.{key}={value}" for key, value in theirs.items())
        raise InputError(f"The ViT in {recipe.start} has another shape. Give {settings}")
    return weights(recipe.start, Stage.VIT)


def _with_tensors(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Tensors load safely from a file, where arrays would need pickle."""
    return {k: torch.tensor(v) if isinstance(v, np.ndarray) else v for k, v in fields}


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: v.numpy() if torch.is_tensor(v) else v for k, v in fields.items()}
