"""Liveness on real NIR faces, and on simulated prints of the very same frames."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.pipeline import Pipeline
from edge.simulate.attack import Outline, hold_up
from edge.simulate.reframe import backdrop_from
from edge.values import Image
from export.datasets import folders
from export.datasets.split import SPLIT
from export.evaluate.scores import Trial, judge_frames
from export.progress import progress

PRINTS_OF_A_FRAME = 4


def judge_nir(data: Path, pipeline: Pipeline) -> list[Trial]:
    """One person's live frames are a visit, and so are the prints of one frame."""
    rng, trials = np.random.default_rng(SPLIT.seed), []
    items = folders.nir_faces(data, "test")
    if not items:
        names = ", ".join(sorted(SPLIT.nir_test))
        raise InputError(
            f"{data / folders.NIR_FACES} holds none of the test people. Call the folders of those "
            f"to keep out of training {names}."
        )
    parts = (pipeline.detector, pipeline.judge)
    for person in progress(sorted({item.person for item in items}), "Judging NIR"):
        frames = [read_photo(item.path) for item in items if item.person == person]
        trials += judge_frames(folders.NIR_FACES, folders.LIVE, frames, *parts, "nir")
        for frame in frames:
            prints = _prints(frame, pipeline, rng)
            trials += judge_frames(folders.NIR_FACES, "simulated print", prints, *parts, "nir")
    return trials


def _prints(frame: Image, pipeline: Pipeline, rng: np.random.Generator) -> list[Image]:
    """Held in front of another part of the same room. Some show no edge at all."""
    return [
        hold_up(
            frame, face.landmarks[:2], backdrop_from(frame, rng), "print", Outline.random(rng), rng
        )
        for face in pipeline.detector.find(frame)[:1]
        for _ in range(PRINTS_OF_A_FRAME)
    ]
