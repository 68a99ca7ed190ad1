"""Every measure of the matcher that a data folder allows, one frame at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from edge.capture.photos import list_photos
from edge.errors import InputError
from edge.operations.commission.presentations import evenly
from edge.pipeline import Pipeline
from edge.values import Image
from export.datasets import casia, folders
from export.datasets.corpora import open_corpora
from export.datasets.faces import Corpus, first_of_each
from export.datasets.nir_faces import real_nir
from export.datasets.prints import Prints
from export.datasets.simulated_pairs import read_face
from export.datasets.split import PARTS, SPLIT
from export.evaluate import conditions, crowds, galleries, lfw, ranking
from export.evaluate.real_nir import against_each_other, as_strangers

SHEET_FACES = 10


def report(
    data: Path, pipeline: Pipeline, folds: Sequence[str], plots: Path | None
) -> Iterator[str]:
    """Yields each section as it is ready."""
    corpora, prints = _corpora(data, pipeline, folds), Prints(pipeline.embedder)
    first, is_casia = corpora[0], corpora[0].name.startswith(casia.NAME)
    rankings = [ranking.rank(each, prints, pipeline.space, refit=is_casia) for each in corpora]
    people = len(first_of_each(first.faces("test", "vis")))
    title = f"{casia.NAME}, {len(corpora)} folds" if corpora[1:] else first.name
    yield f"## NIR faces against photos of {people:,} people: {title}\n\n{ranking.report(rankings)}"
    if plots:
        _draw(first, rankings[0], pipeline, plots)
    yield f"## At the door: {first.name}\n\n{galleries.report(first, prints, pipeline)}"
    if first.simulated:
        yield from _on_research_data(data, first, prints, pipeline)


def _corpora(data: Path, pipeline: Pipeline, folds: Sequence[str]) -> list[Corpus]:
    """CASIA's folds share people, so models that were trained on one are tested on no other."""
    models = pipeline.bundle.manifest.models
    trained_on = {models[role].training_data for role in ("hallucination", "low_rank")}
    own = sorted(name.rpartition(" ")[2] for name in trained_on if name.startswith(casia.NAME))
    corpora = open_corpora(data, pipeline.detector, folds, own or casia.TEST_FOLDS)
    if own and corpora[0].name.startswith(casia.NAME) and len({*own, *folds}) > 1:
        raise InputError(
            f"This bundle was trained on fold {own[0]}, and so on the test people of other folds. "
            "Leave out --fold, or train a bundle for each fold."
        )
    return corpora


def _on_research_data(
    data: Path, corpus: Corpus, prints: Prints, pipeline: Pipeline
) -> Iterator[str]:
    aligned = data / folders.ALIGNED
    known = {face.picture: face for part in PARTS for face in corpus.faces(part, "vis")}
    read = cache(lambda path: known.get(path) or read_face(path))
    if (aligned / lfw.FILE_NAME).exists():
        yield f"## LFW, ten folds\n\n{lfw.report(aligned, read, prints, pipeline.space)}"
    if (data / folders.NIR_FACES).is_dir():
        everyone = real_nir(data, pipeline.detector, *PARTS)
        tested = [face for face in everyone if SPLIT.nir_part(face.person) == "test"]
        groups = {
            f"{name}: {len(first_of_each(faces))}": faces
            for name, faces in (("Reserved people", tested), ("All people", everyone))
            if len(faces) > len(first_of_each(faces))
        }
        crowd = [read(list_photos(person)[0]) for person in folders.subfolders(aligned)]
        yield "## Real NIR strangers\n\n" + as_strangers(groups, crowd, prints, pipeline)
        yield "## Real NIR against NIR\n\n" + against_each_other(groups, prints, pipeline)
    if (data / "liveness").is_dir():
        yield f"## Close crowds\n\n{crowds.report(data, prints, pipeline)}"
    if (data / folders.PORTRAITS).is_dir():
        yield f"## Simulated hardships\n\n{conditions.report(data, corpus, prints, pipeline)}"


def _draw(
    corpus: Corpus, rankings: dict[str, ranking.Ranking], pipeline: Pipeline, folder: Path
) -> None:
    from export.evaluate import matching_plots

    photos = first_of_each(corpus.faces("test", "vis"))
    seen = first_of_each([face for face in corpus.faces("test", "nir") if face.person in photos])
    people = evenly(list(seen), SHEET_FACES)
    sheet: dict[str, list[Image]] = {
        "Simulated NIR" if corpus.simulated else "NIR": [seen[p][0].crop for p in people],
        "Hallucinated": [pipeline.embedder.hallucinate(seen[p][0].crop) for p in people],
        "Visible": [photos[p][0].crop for p in people],
    }
    matching_plots.plot_cmc(rankings, corpus.name, folder / "cmc.png")
    matching_plots.plot_det(rankings, corpus.name, folder / "det.png")
    matching_plots.plot_sheet(sheet, folder / "faces.png")
