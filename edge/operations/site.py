"""All that the store adds to the pipeline."""

from __future__ import annotations

from edge.config import Config
from edge.operations.calibrate.stored import is_outdated, space_in_force
from edge.operations.commission.models import load_judges
from edge.operations.gallery import load_enrolled
from edge.pipeline import Pipeline, Site
from edge.store import calibrations
from edge.store.database import Database
from edge.store.vault import Vault


def load_site(database: Database, config: Config, pipeline: Pipeline) -> Site:
    judges = load_judges(database, config, pipeline)
    calibration = calibrations.newest(database, Vault(config.terminal.state, database))
    space = space_in_force(calibration, pipeline)
    gallery = pipeline.gallery(load_enrolled(database, config, pipeline), space)
    return Site(gallery, judges, is_outdated(calibration, pipeline))
