"""All that the store adds to the pipeline."""

from __future__ import annotations

from edge.config import Config
from edge.operations.calibrate.stored import is_outdated, space_in_force
from edge.operations.commission.models import load_judges
from edge.operations.gallery import Rolls
from edge.pipeline import Pipeline, Site
from edge.store import calibrations
from edge.store.database import Database
from edge.store.vault import Vault


def load_site(database: Database, config: Config, pipeline: Pipeline) -> tuple[Site, Rolls]:
    """The rolls keep the site's gallery up to date."""
    judges = load_judges(database, config, pipeline)
    calibration = calibrations.newest(database, Vault(config.terminal.state, database))
    rolls = Rolls(database, config, pipeline, space_in_force(calibration, pipeline))
    return Site(rolls.gallery, judges, is_outdated(calibration, pipeline)), rolls
