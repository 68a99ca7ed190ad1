"""Each network's own task, on which a quantized model is held against the float one."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from edge.bundle.loader import Bundle
from edge.bundle.manifest import NeuralRole
from edge.bundle.session import Model
from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.liveness.cues import fuse
from edge.liveness.judge import Judge
from edge.matching.embed import Embedder
from edge.operations.commission.presentations import evenly
from edge.pipeline import vit_cues
from edge.values import Band, Image, Kind
from edge.vision.detect import Detector
from export.datasets import folders
from export.datasets.corpora import open_corpus
from export.datasets.faces import Corpus, Face
from export.datasets.prints import Prints
from export.datasets.scenes import load_scenes
from export.datasets.simulated_pairs import read_face
from export.evaluate import lfw

SAMPLE_FACES, DETECTOR_FRAMES, MOST_PAIRS = 48, 600, 1000
# In face sizes. A landmark that moves further counts as a lost face.
LANDMARK_TOLERANCE = 0.04


@dataclass(frozen=True)
class Task:
    name: str
    limit: float
    """The most by which the error may rise."""
    error: Callable[[Model], float]


class Tasks:
    """Reads from the data only what the models at hand need."""

    def __init__(
        self, data: Path, base: Bundle, fold: str | None, held_out: Collection[str]
    ) -> None:
        self._data, self._base, self._fold, self._held_out = data, base, fold, held_out
        self.detector = Detector(base.load("detector"))

    @cached_property
    def corpus(self) -> Corpus:
        return open_corpus(self._data, self.detector, self._fold)

    def samples(self, band: Band) -> list[Image]:
        """Training faces, to set int8 ranges on."""
        return [face.crop for face in evenly(self.corpus.faces("train", band), SAMPLE_FACES)]

    def of(self, role: NeuralRole, in_float: Model) -> Task:
        if role == "detector":
            return self._detection(in_float)
        if role == "vit":
            return self._liveness()
        if role == "hallucination":
            recogniser = self._base.load("recogniser")
            pairs = self._validation_pairs("nir")
            return Task(
                f"HTER across the bands, {len(pairs):,} pairs",
                0.005,
                lambda model: _verification_error(
                    pairs, Embedder(recogniser, model), "hallucinated"
                ),
            )
        aligned = self._data / folders.ALIGNED
        is_lfw = (aligned / lfw.FILE_NAME).exists()
        pairs = (
            lfw.read_pairs(aligned, cache(read_face)) if is_lfw else self._validation_pairs("vis")
        )
        return Task(
            f"{'LFW' if is_lfw else 'Verification'} errors, {len(pairs):,} pairs",
            0.001,
            lambda model: _verification_error(pairs, Embedder(model, model), "vis"),
        )

    @cached_property
    def _frames(self) -> list[folders.Item]:
        return [i for i in folders.camera_frames(self._data) if i.domain not in self._held_out]

    def _detection(self, in_float: Model) -> Task:
        if (self._data / "liveness").is_dir():
            paths = [item.path for item in self._frames]
        else:
            paths = [face.picture for face in self.corpus.faces("train", "vis")]
        images, reference = map(read_photo, evenly(paths, DETECTOR_FRAMES)), Detector(in_float)
        found = [(image, faces[0]) for image in images if (faces := reference.find(image))]
        if not found:
            raise InputError(f"The detector finds no face in {self._data}. Check both.")

        def lost_share(model: Model) -> float:
            lost = [
                all(
                    np.abs(other.landmarks - face.landmarks).max()
                    > LANDMARK_TOLERANCE * face.box.size
                    for other in Detector(model).find(image)
                )
                for image, face in found
            ]
            return float(np.mean(lost))

        return Task(f"Faces lost or moved, of {len(found):,}", 0.005, lost_share)

    def _liveness(self) -> Task:
        scenes, judge = load_scenes(self._frames, self.detector), Judge(self._base)
        live = np.array([scene.item.kind == folders.LIVE for scene in scenes])
        if live.all() or not live.any():
            raise InputError(
                f"Checking a ViT needs live and attack frames in {self._data}/liveness."
            )

        def hter(model: Model) -> float:
            ours = judge.with_vit(model)
            passed = np.array([bool(fuse(vit_cues([scene.view], ours)).live) for scene in scenes])
            return float(passed[~live].mean() + 1 - passed[live].mean()) / 2

        return Task(f"Liveness HTER, {len(scenes):,} frames", 0.005, hter)

    def _validation_pairs(self, band: Band) -> list[tuple[Face, Face]]:
        """A face with another photo of its person, then with a stranger's, by turns."""
        photos, rng, pairs = self.corpus.faces("validation", "vis"), np.random.default_rng(0), []
        for face in evenly(self.corpus.faces("validation", band), MOST_PAIRS):
            own = [p for p in photos if p.person == face.person and p.picture != face.picture]
            others = [p for p in photos if p.person != face.person]
            if own and others:
                pairs += [(face, group[rng.integers(len(group))]) for group in (own, others)]
        if len(pairs) < lfw.FOLDS:
            raise InputError(
                f"Checking a conversion needs {lfw.FOLDS // 2} validation pictures whose person "
                f"has another, and {self._data} has {len(pairs) // 2}. A fifth of all people "
                "are validation people: add more."
            )
        return pairs


def _verification_error(pairs: list[tuple[Face, Face]], embedder: Embedder, kind: Kind) -> float:
    prints = Prints(embedder)
    firsts = prints.rows([first for first, _ in pairs], kind).rows[kind]
    seconds = prints.rows([second for _, second in pairs]).rows["vis"]
    same = np.array([first.person == second.person for first, second in pairs])
    return lfw.ten_fold_errors((firsts * seconds).sum(axis=1), same).value
