"""The real NIR faces, aligned. These people have no visible photos."""

from __future__ import annotations

from pathlib import Path

from edge.vision.detect import Detector
from export.datasets import folders
from export.datasets.faces import Face
from export.datasets.real_pairs import Aligner
from export.datasets.split import Part


def real_nir(data: Path, detector: Detector, *parts: Part) -> list[Face]:
    return Aligner(detector).faces(folders.nir_faces(data, *parts), keep_all=False)
