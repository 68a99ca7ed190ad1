"""A training run: a folder that holds its recipe, its checkpoints and its finished weights."""

from __future__ import annotations

import logging
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from edge.bundle.loader import Bundle
from edge.errors import InputError
from edge.matching.embed import Embedder
from edge.matching.space import Space
from edge.values import BANDS
from edge.vision.detect import Detector
from export.convert.matching import hallucination_source
from export.datasets import folders
from export.datasets.corpora import open_corpus
from export.datasets.faces import Corpus
from export.datasets.prints import Prints
from export.datasets.samples import Sampler
from export.datasets.scenes import Scene, load_scenes
from export.train.gate import train_gate
from export.train.hallucination import train_hallucination
from export.train.low_rank import train_low_rank
from export.train.recipe import MATCHER, Recipe, Stage
from export.train.results import gate_state, is_finished, result_file, save, space_state, weights
from export.train.vit import train_vit

log = logging.getLogger(__name__)

MIN_TRAINING_PEOPLE = 10


class Run:
    def __init__(self, folder: Path, data: Path, recipe: Recipe, base: Bundle) -> None:
        """`base` supplies the detector and the recogniser, which are never trained."""
        self._folder, self._data, self._recipe, self._base = folder, data, recipe, base
        self._start = _starting_weights(recipe)

    def train(self, stages: Collection[Stage]) -> None:
        """Stages that are finished are kept, and one that was cut short goes on."""
        self._check_inputs(stages)
        self._recipe.claim(self._folder)
        for stage in Stage:
            path = result_file(self._folder, stage)
            if stage in stages and not path.exists():
                if stage is Stage.HALLUCINATION:
                    # One that was fitted before this belongs to another network.
                    result_file(self._folder, Stage.LOW_RANK).unlink(missing_ok=True)
                save(self._train(stage, path.with_suffix(".checkpoint")), path)
                log.info("Wrote %s", path)

    def _check_inputs(self, stages: Collection[Stage]) -> None:
        """At once, and not after the stages before have run for minutes."""
        if {Stage.GATE, Stage.VIT} & set(stages) and not self._frames:
            raise InputError(f"No camera in {self._data} is left to train on. Hold out fewer.")
        if set(MATCHER) & set(stages):
            people = [{face.person for face in self._corpus.faces("train", b)} for b in BANDS]
            if (count := len(people[0] & people[1])) < MIN_TRAINING_PEOPLE:
                raise InputError(
                    f"The matcher needs {MIN_TRAINING_PEOPLE} training people with faces in both "
                    f"bands, and {self._data} has {count}. About half of all people are trained "
                    "on, and a person's folder needs the same name in both bands."
                )

    def _train(self, stage: Stage, checkpoint: Path) -> dict[str, Any]:
        recipe = self._recipe
        if stage is Stage.GATE:
            return gate_state(train_gate(self._scenes, recipe.gate))
        if stage is Stage.VIT:
            sampler = Sampler(self._scenes)
            return train_vit(sampler, recipe.vit, self._folder, self._start).state_dict()
        if stage is Stage.HALLUCINATION:
            return train_hallucination(self._corpus, recipe.hallucination, checkpoint).state_dict()
        recogniser = self._base.manifest.models["recogniser"].sha256
        return space_state(self._fit_low_rank(), self._corpus.name, recogniser)

    def _fit_low_rank(self) -> Space:
        if is_finished(self._folder, Stage.HALLUCINATION):
            hallucination = hallucination_source(self._folder, self._corpus).model
        else:
            hallucination = self._base.load("hallucination")
        prints = Prints(Embedder(self._base.load("recogniser"), hallucination))
        steps = self._recipe.low_rank.steps
        return train_low_rank(self._corpus, prints, Space.of(self._base), steps)

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self._base.load("detector"))

    @cached_property
    def _corpus(self) -> Corpus:
        return open_corpus(self._data, self._detector, self._recipe.fold)

    @cached_property
    def _frames(self) -> list[folders.Item]:
        frames, site = folders.camera_frames(self._data), self._recipe.site
        held_out = set(folders.cameras_named(frames, self._recipe.held_out))
        kept = [item for item in frames if item not in held_out]
        return kept + (folders.site_frames(site) if site else [])

    @cached_property
    def _scenes(self) -> list[Scene]:
        portraits = folders.lfw(self._data, folders.PORTRAITS, "train")
        items = self._frames + portraits + folders.nir_faces(self._data, "train", "validation")
        return load_scenes(items, self._detector)


def _starting_weights(recipe: Recipe) -> dict[str, Any] | None:
    if recipe.start is None:
        return None
    shape = {"depth", "size", "adapters", "fwt"}
    theirs = Recipe.of(recipe.start).vit.model_dump(include=shape)
    if theirs != recipe.vit.model_dump(include=shape):
        settings = " ".join(f"--set vit.{key}={value}" for key, value in theirs.items())
        raise InputError(f"The ViT in {recipe.start} has another shape. Give {settings}")
    return weights(recipe.start, Stage.VIT)
