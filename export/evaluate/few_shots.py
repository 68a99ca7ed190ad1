"""What five shots of each class from a new camera buy, tested on that camera's later frames."""

from __future__ import annotations

import itertools
import shutil
from pathlib import Path

import numpy as np

from edge.liveness.judge import Judge
from edge.operations.commission.adaptation import adapt
from edge.operations.commission.plan import MIN_SHOTS
from edge.operations.commission.presentations import evenly
from edge.pipeline import Pipeline
from edge.vision.detect import Detector
from export.datasets.folders import LIVE, Item
from export.datasets.scenes import Scene, load_scenes
from export.evaluate.scores import Trial

EARLY_SHARE = 0.2


def divide(frames: list[Item]) -> tuple[list[Item], list[Item]]:
    """Shots from the first fifth of each class, and all the frames after that fifth."""
    shots, later = [], []
    for live in (True, False):
        group = [item for item in frames if (item.kind == LIVE) == live]
        early = max(MIN_SHOTS, round(EARLY_SHARE * len(group)))
        shots += evenly(group[:early], MIN_SHOTS)
        later += group[early:]
    return shots, later


def commissioned(pipeline: Pipeline, shots: list[Item]) -> Judge:
    scenes = load_scenes(shots, pipeline.detector)
    live, attacks = ([s.view for s in scenes if (s.item.kind == LIVE) == x] for x in (True, False))
    return adapt(pipeline.judge, pipeline.detector, live, attacks).judge


def copy_as_site(shots: list[Item], folder: Path) -> Path:
    for number, item in enumerate(shots):
        (folder / item.kind).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(item.path, folder / item.kind / f"{number}{item.path.suffix}")
    return folder


def by_brightness(shots: list[Item], later: list[Item], detector: Detector) -> list[Trial]:
    """The baseline: whichever class's shots the face is nearer to in brightness."""
    taught = load_scenes(shots, detector)
    live, attack = (
        float(np.mean([_brightness(s) for s in group]))
        for _, group in itertools.groupby(taught, lambda scene: scene.item.kind == LIVE)
    )
    scenes = load_scenes(later, detector)
    scores = [(_brightness(s) - (live + attack) / 2) * (live - attack) for s in scenes]
    return [
        Trial(scene.item.domain, scene.item.kind, "frame", score, score > 0)
        for scene, score in zip(scenes, scores, strict=True)
    ]


def _brightness(scene: Scene) -> float:
    return float(scene.view.tight.mean())
