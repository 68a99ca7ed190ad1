"""All that the store adds to the pipeline."""

from __future__ import annotations

from edge.config import Config
from edge.operations.commission.models import load_judges
from edge.operations.gallery import load_enrolled
from edge.pipeline import Pipeline, Site
from edge.store.database import Database


def load_site(database: Database, config: Config, pipeline: Pipeline) -> Site:
    judges = load_judges(database, config, pipeline)
    return Site(pipeline.gallery(load_enrolled(database, config, pipeline)), judges)
