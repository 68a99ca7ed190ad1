"""The matcher on real NIR faces: as strangers to a crowd of photos, and against each other."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from edge.liveness.rates import Rate
from edge.pipeline import Pipeline
from edge.values import Floats
from export.datasets.faces import Face, first_of_each
from export.datasets.prints import Prints
from export.evaluate.galleries import Roll
from export.evaluate.ranking import Ranking
from export.evaluate.table import bounded, table

# What OpenCV's documentation gives for SFace.
USUAL_THRESHOLD = 0.363

Groups = Mapping[str, list[Face]]


def as_strangers(groups: Groups, crowd: list[Face], prints: Prints, pipeline: Pipeline) -> str:
    gallery, photos = Roll.of(crowd, prints, pipeline).gallery, prints.rows(crowd).rows["vis"]
    rows = []
    for name, faces in groups.items():
        plain = (prints.rows(faces).rows["nir"] @ photos.T).max(axis=1)
        matches = [gallery.identify(prints.probe(face)) for face in faces]
        passed = Rate.of([match.best is not None for match in matches])
        nearest = f"{-max(match.margin for match in matches):.1f} decades"
        rows.append([name, Rate.of(plain >= USUAL_THRESHOLD), bounded(passed), nearest])
    header = [f"Against {len(crowd):,} photos", f"Plain, accepted at {USUAL_THRESHOLD}"]
    return table([*header, "Nightgate, accepted", "Closest, under the threshold by"], rows)


def against_each_other(groups: Groups, prints: Prints, pipeline: Pipeline) -> str:
    """Each person's first frame is enrolled, alone, and meets everybody's other frames."""
    rows = []
    for name, faces in groups.items():
        firsts = [own[0] for own in first_of_each(faces).values()]
        others = [face for face in faces if face not in firsts]
        probes, templates = prints.rows(others), prints.rows(firsts, mirrored=True)
        same = probes.same_person(templates)
        plain = probes.rows["nir"] @ prints.rows(firsts).rows["nir"].T
        galleries = [Roll.of([first], prints, pipeline).gallery for first in firsts]
        passed = [
            [g.identify(prints.probe(face)).best is not None for g in galleries] for face in others
        ]
        ours = pipeline.space.scores(probes, templates)
        rows.append([name, "plain", *_errors(plain, plain >= USUAL_THRESHOLD, same)])
        rows.append([name, "Nightgate", *_errors(ours, np.array(passed), same)])
    header = ["", "", "Wrong at rank 1", "Missed, just above the best stranger"]
    return table([*header, "Missed, at its own threshold", "Wrong person, there"], rows)


def _errors(scores: Floats, passed: Floats, same: Floats) -> list[object]:
    ranking = Ranking.of(scores, same)
    rates = Rate.of(ranking.ranks > 1), Rate.of(ranking.own <= ranking.strangers.max(initial=-1))
    return [*rates, Rate.of(~passed[same]), bounded(Rate.of(passed[~same]))]
