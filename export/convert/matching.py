"""Converting the matcher's models, and measuring the thresholds that belong to them."""

from __future__ import annotations

from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import Role, Tail
from edge.errors import InputError
from edge.matching.space import Space
from edge.matching.thresholds import similarity_at
from edge.vision.detect import Detector
from export.convert import networks
from export.convert.embedder import convert_embedder, embedder_of
from export.convert.entries import Converted, features, ours
from export.convert.tails import measure_tails, tighten_on_real_pairs
from export.datasets.corpora import open_corpus
from export.datasets.nir_faces import real_nir
from export.datasets.prints import Prints
from export.train.recipe import Recipe, Stage
from export.train.results import weights

# Two different people pass for one face across the bands this often.
SAME_FACE_RATE = 1e-4


def convert_matcher(
    run: Path, data: Path, base: Bundle
) -> tuple[dict[Role, Converted], dict[str, object]]:
    """The models, and their part of the manifest's thresholds."""
    fitted, detector = weights(run, Stage.LOW_RANK), Detector(base.load("detector"))
    corpus = open_corpus(data, detector, Recipe.of(run).fold)
    models = convert_embedder(run, corpus, base)
    recogniser = models["recogniser"].entry.sha256
    if (corpus.name, recogniser) != (fitted["data"], fitted["fitted_to"]):
        raise InputError(
            f"{run} was trained on other data ({fitted['data']}) or with another recogniser. "
            "Give the same --data and --bundle as to `train`."
        )
    arrays = [fitted[name].numpy() for name in ("mean_face", "mean_hallucinated", "transform")]
    tails = {pair: Tail(**tail) for pair, tail in fitted["tails"].items()}
    space, prints = Space(arrays[0], arrays[1], arrays[2], tails), Prints(embedder_of(models))
    if corpus.simulated:
        tails = measure_tails(
            corpus, real_nir(data, detector, "train", "validation"), prints, space
        )
    else:
        tails = tighten_on_real_pairs(corpus, prints, space)
    projection = networks.projection(space.transform)
    models["low_rank"] = ours("low_rank", projection, features(len(space.transform)), corpus.name)
    return models, {
        "tails": tails,
        "same_face": round(similarity_at(tails["vis-nir"], SAME_FACE_RATE), 4),
        "mean_face": [round(value, 5) for value in space.mean_face.tolist()],
        "mean_hallucinated": [round(value, 5) for value in space.mean_hallucinated.tolist()],
        "fitted_to": recogniser,
    }
