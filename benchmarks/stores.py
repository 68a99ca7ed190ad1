"""State folders of any size. The people beside the demo's are random embeddings."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from edge.capture.photos import read_photo
from edge.demo.visits import ENROLLED
from edge.matching.embed import unit_length
from edge.pipeline import Pipeline
from edge.store import events, people, templates
from edge.store.database import open_database, transaction
from edge.store.vault import Vault
from edge.values import Template


def fill(
    state: Path, pipeline: Pipeline, count: int, events_each: int = 0, whole_crops: bool = False
) -> None:
    """Crops are left tiny, unless what is timed reads them."""
    real = pipeline.template(read_photo(ENROLLED), "The portrait")
    size = (count, len(pipeline.space.mean_face))
    rows = unit_length(np.random.default_rng(0).normal(size=size)) + pipeline.space.mean_face
    with open_database(state) as database, transaction(database):
        vault, version = Vault(state, database), pipeline.bundle.embedding_version
        for number, row in enumerate(rows):
            person = people.add(database, f"Person {number}")
            template = Template(
                "vis", {"vis": row}, real.crop if whole_crops else real.crop[:2, :2]
            )
            templates.add(database, vault, person, template, version)
            for _ in range(events_each):
                events.append(database, events.Event("audit", {"reason": "armed"}, person), False)
