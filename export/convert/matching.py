"""The matcher's part of a bundle: the low-rank embedding, and the thresholds that belong to it."""

from __future__ import annotations

from pathlib import Path

from edge.bundle.loader import Bundle
from edge.matching.embed import Embedder
from edge.matching.space import Space
from edge.matching.thresholds import similarity_at
from export.convert import networks
from export.convert.entries import Converted, features, ours
from export.convert.sources import Source, trained
from export.convert.tails import measure_tails, tighten_on_real_pairs
from export.convert.tasks import Tasks
from export.datasets.faces import Corpus
from export.datasets.nir_faces import real_nir
from export.datasets.prints import Prints
from export.train.hallucination_model import INPUT, Hallucinator
from export.train.low_rank import train_low_rank
from export.train.recipe import LowRankRecipe, Stage
from export.train.results import fitted_space, weights

# Two different people pass for one face across the bands this often.
SAME_FACE_RATE = 1e-4


def hallucination_source(run: Path, corpus: Corpus) -> Source:
    network = Hallucinator()
    network.load_state_dict(weights(run, Stage.HALLUCINATION))
    return trained("hallucination", networks.to_onnx(network, INPUT), INPUT, corpus.name)


def convert_matcher(
    run: Path | None, tasks: Tasks, data: Path, embedder: Embedder, base: Bundle, recogniser: str
) -> tuple[Converted, dict[str, object]]:
    """With no `run`, the low-rank embedding is fitted here. `recogniser` is that model's hash."""
    corpus, prints = tasks.corpus, Prints(embedder)
    if run:
        space = fitted_space(run, corpus.name, recogniser)
    else:
        space = train_low_rank(corpus, prints, Space.of(base), LowRankRecipe().steps)
    if corpus.simulated:
        real = real_nir(data, tasks.detector, "train", "validation")
        tails = measure_tails(corpus, real, prints, space)
    else:
        tails = tighten_on_real_pairs(corpus, prints, space)
    projection = networks.projection(space.transform)
    return ours("low_rank", projection, features(len(space.transform)), corpus.name), {
        "tails": tails,
        "same_face": round(similarity_at(tails["vis-nir"], SAME_FACE_RATE), 4),
        "mean_face": [round(value, 5) for value in space.mean_face.tolist()],
        "mean_hallucinated": [round(value, 5) for value in space.mean_hallucinated.tolist()],
        "fitted_to": recogniser,
    }
