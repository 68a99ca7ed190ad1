"""How high strangers score in each pair of bands, measured without the test people."""

from __future__ import annotations

from pathlib import Path
from statistics import NormalDist

import numpy as np

from edge.bundle.manifest import BandPair, Tail
from edge.capture.photos import read_photo
from edge.matching.embed import Embedder
from edge.matching.thresholds import BASE_RATE
from edge.values import Floats
from edge.vision.detect import Detector
from export.datasets import folders
from export.datasets.faces import embed_all, people_of, read_as_nir
from export.datasets.scenes import load_scenes

# People who are enrolled and seen by one NIR camera in one room score about this much higher
# than the mix of rooms that is measured here.
SAME_NIR_CAMERA = 0.1
LEAST_PER_DECADE = 0.04


def measure_tails(data: Path, detector: Detector, embedder: Embedder) -> dict[BandPair, Tail]:
    faces = folders.lfw(data, folders.ALIGNED, "validation")
    visible = embed_all(faces, lambda path: embedder.embed(read_photo(path), "vis"), "Visible")
    simulated = embed_all(faces, lambda path: embedder.embed(read_as_nir(path), "nir"), "NIR")
    scenes = load_scenes(folders.nir_faces(data, "train", "validation"), detector)
    real = embedder.project(np.array([embedder.embed(scene.view.tight, "nir") for scene in scenes]))
    strangers, projected = _different(people_of(faces)), embedder.project(visible)
    across = _tail((embedder.project(simulated) @ projected.T)[strangers])
    real_base = float(np.quantile(real @ projected.T, 1 - BASE_RATE))
    # Ten people are too few to show a tail, so it is extrapolated from their mean and spread.
    in_nir = (real @ real.T)[_different(people_of([scene.item for scene in scenes]))]
    nir_base = NormalDist(in_nir.mean(), in_nir.std()).inv_cdf(1 - BASE_RATE) + SAME_NIR_CAMERA
    return {
        "vis-vis": _tail((visible @ visible.T)[strangers]),
        "vis-nir": Tail(base=round(max(across.base, real_base), 4), per_decade=across.per_decade),
        "nir-nir": Tail(base=round(nir_base, 4), per_decade=across.per_decade),
    }


def _different(people: Floats) -> Floats:
    return np.asarray(people[:, None] != people)


def _tail(scores: Floats) -> Tail:
    """A straight line through two decades. Real tails bend down, so beyond them it errs strict."""
    base, rare = np.quantile(scores, [1 - BASE_RATE, 1 - BASE_RATE / 100]).tolist()
    return Tail(base=round(base, 4), per_decade=round(max((rare - base) / 2, LEAST_PER_DECADE), 4))
