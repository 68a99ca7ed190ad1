"""Telling which kind of matcher data a folder holds."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from edge.errors import InputError
from edge.vision.detect import Detector
from export.datasets import casia, folders
from export.datasets.faces import Corpus
from export.datasets.real_pairs import Aligner, RealPairs, plain_folders
from export.datasets.simulated_pairs import SimulatedPairs


def open_corpora(
    data: Path, detector: Detector, folds: Sequence[str], usual_folds: Sequence[str]
) -> list[Corpus]:
    """One for each fold of CASIA, and otherwise just one."""
    aligner = Aligner(detector)
    if not (data / folders.ALIGNED).is_dir() and (root := casia.find_root(data)):
        return [
            RealPairs(f"{casia.NAME}, fold {fold}", casia.read_fold(root, fold), aligner)
            for fold in folds or usual_folds
        ]
    if folds:
        raise InputError(f"{data} is not {casia.NAME}, so it has no folds. Leave out --fold.")
    if (data / folders.ALIGNED).is_dir():
        return [SimulatedPairs(data)]
    if parts := plain_folders(data):
        return [RealPairs(f"{data.absolute().name}, real pairs", parts, aligner)]
    raise InputError(
        f"{data} holds no faces for the matcher. It needs {folders.ALIGNED}/, or vis/ and nir/ "
        "with a folder for each person, or CASIA's protocols/. docs/training-matcher.md has more."
    )


def open_corpus(data: Path, detector: Detector, fold: str | None) -> Corpus:
    """To train on."""
    return open_corpora(data, detector, [fold] if fold else [], [casia.TUNING_FOLD])[0]
