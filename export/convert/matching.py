"""Converting the matcher's models, and measuring the thresholds that belong to them."""

from __future__ import annotations

from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import Role
from edge.bundle.session import to_tensor
from edge.capture.photos import read_photo
from edge.matching.embed import Embedder
from edge.matching.thresholds import similarity_at
from edge.vision.detect import Detector
from export.convert import networks
from export.convert.entries import Converted, features, ours
from export.convert.recogniser import int8_ranges
from export.convert.tails import measure_tails
from export.datasets import folders
from export.datasets.faces import read_as_nir
from export.train.hallucination import INPUT, Hallucinator
from export.train.recipe import Stage
from export.train.run import weights

TRAINED_ON = "lfw-aligned, with simulated NIR"
CALIBRATION_FACES = 48
# Two different people pass for one face across the bands this often.
SAME_FACE_RATE = 1e-4


def convert_matcher(
    run: Path, data: Path, base: Bundle
) -> tuple[dict[Role, Converted], dict[str, object]]:
    """The models, and their part of the manifest's thresholds."""
    faces = folders.lfw(data, folders.ALIGNED, "train")
    faces = faces[:: max(1, len(faces) // CALIBRATION_FACES)]
    low_rank = weights(run, Stage.LOW_RANK)
    transform = low_rank["transform"].numpy()
    projection = networks.projection(transform)
    models: dict[Role, Converted] = {
        "recogniser": _recogniser(base, faces),
        "hallucination": _hallucination(run, faces),
        "low_rank": ours("low_rank", projection, features(len(transform)), TRAINED_ON),
    }
    embedder = Embedder(*(model.load() for model in models.values()))
    tails = measure_tails(data, Detector(base.load("detector")), embedder)
    same_face = round(similarity_at(tails["vis-nir"], SAME_FACE_RATE), 4)
    return models, {"tails": tails, "same_face": same_face, "fitted_to": low_rank["fitted_to"]}


def _hallucination(run: Path, faces: list[folders.Item]) -> Converted:
    network = Hallucinator()
    network.load_state_dict(weights(run, Stage.HALLUCINATION))
    samples = [to_tensor(read_as_nir(item.path), INPUT) for item in faces]
    return ours("hallucination", networks.static_int8(network, INPUT, samples), INPUT, TRAINED_ON)


def _recogniser(base: Bundle, faces: list[folders.Item]) -> Converted:
    entry, content = base.manifest.models["recogniser"], base.content("recogniser")
    if entry.rewrite == "sface_int8":
        ranges = int8_ranges(content, entry.input, [read_photo(item.path) for item in faces])
        entry = entry.model_copy(update={"int8_ranges": ranges})
    return Converted(entry, content).answered()
