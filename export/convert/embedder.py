"""A run's recogniser and hallucination network, as a terminal will run them."""

from __future__ import annotations

from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import Role
from edge.bundle.session import to_tensor
from edge.errors import InputError
from edge.matching.embed import Embedder
from edge.values import Band, Image
from export.convert import networks
from export.convert.entries import Converted, kept, ours
from export.convert.recogniser import own_recogniser, with_int8_ranges
from export.datasets import folders
from export.datasets.faces import Corpus
from export.train.hallucination_model import INPUT, Hallucinator
from export.train.recipe import Recipe, Stage
from export.train.results import is_finished, weights

CALIBRATION_FACES = 48


def convert_embedder(run: Path, corpus: Corpus, base: Bundle) -> dict[Role, Converted]:
    """What the run did not train or bring comes from `base`."""
    hallucination = kept(base, "hallucination")
    if is_finished(run, Stage.HALLUCINATION):
        network = Hallucinator()
        network.load_state_dict(weights(run, Stage.HALLUCINATION))
        samples = [to_tensor(face, INPUT) for face in _some_faces(corpus, "nir")]
        content = networks.static_int8(network, INPUT, samples)
        hallucination = ours("hallucination", content, INPUT, corpus.name)
    return {
        "recogniser": recogniser_of(Recipe.of(run), corpus, base),
        "hallucination": hallucination,
    }


def recogniser_of(recipe: Recipe, corpus: Corpus, base: Bundle) -> Converted:
    if recipe.recogniser_file is None:
        ours_already = kept(base, "recogniser")
        if corpus.simulated:
            return with_int8_ranges(ours_already, _some_faces(corpus, "vis"))
        return ours_already
    if not corpus.simulated:
        raise InputError(
            f"A new recogniser's thresholds need the wide crowd of {folders.ALIGNED}. Make a "
            "bundle with it on that data first, then train on the real pairs with that --bundle."
        )
    return own_recogniser(recipe.recogniser_file, recipe.recogniser)


def embedder_of(models: dict[Role, Converted]) -> Embedder:
    return Embedder(models["recogniser"].load(), models["hallucination"].load())


def _some_faces(corpus: Corpus, band: Band) -> list[Image]:
    faces = corpus.faces("train", band)
    return [face.crop for face in faces[:: max(1, len(faces) // CALIBRATION_FACES)]]
