"""The operator's actions: calibrate, undo that, and erase the pairs."""

from __future__ import annotations

import logging
from collections.abc import Sequence

from edge.config import Config
from edge.errors import InputError, StoreError
from edge.matching import calibration
from edge.operations.audit import audit
from edge.operations.calibrate.report import write_report
from edge.operations.calibrate.stored import is_outdated, space_in_force, to_calibration
from edge.operations.gallery import load_enrolled
from edge.pipeline import Pipeline
from edge.store import calibrations, pairs
from edge.store.database import Database, open_database, revision, transaction
from edge.store.vault import Vault
from edge.store.wipe import wipe
from edge.values import Enrolled

log = logging.getLogger(__name__)


def calibrate(config: Config, pipeline: Pipeline, dry_run: bool = False) -> str:
    """Returns the report."""
    rate = config.access.false_accept_rate
    with open_database(config.terminal.state) as database:
        vault, read_at = Vault(config.terminal.state, database), revision(database)
        enrolled, last = (
            load_enrolled(database, config, pipeline),
            calibrations.newest(database, vault),
        )
        current, seen = space_in_force(last, pipeline), _seen(database, vault, pipeline, enrolled)
        found = calibration.calibrate(pipeline.space, current, enrolled, seen, rate)
        outdated = is_outdated(last, pipeline)
        changed = found.refit_is_better or found.space.tails != current.tails or outdated
        if changed and not dry_run:
            earlier = last.people if last and not outdated else []
            people = found.people if found.refit_is_better else earlier
            with transaction(database):
                if revision(database) != read_at:
                    raise StoreError(
                        "The people or the calibration changed meanwhile. Run it again."
                    )
                calibrations.add(database, vault, to_calibration(found.space, people, pipeline))
                audit(database, config, "calibrated", refitted=found.refit_is_better)
    report = write_report(found, current, len(enrolled), rate)
    if dry_run:
        return f"{report}\nThis was a dry run: nothing was changed."
    if changed:
        return f"{report}\nThis is now in force. `nightgate calibrate --undo` goes back."
    return f"{report}\nNothing was changed."


def undo(config: Config) -> int:
    """Returns how many earlier calibrations are left."""
    with open_database(config.terminal.state) as database, transaction(database):
        if not calibrations.count(database):
            raise InputError(f"{config.terminal.state} holds no calibration to undo.")
        calibrations.remove_newest(database)
        audit(database, config, "calibration_undone")
        return calibrations.count(database)


def forget_pairs(config: Config) -> int:
    """Returns how many there were. The calibration stays."""
    with open_database(config.terminal.state) as database:
        with transaction(database):
            count = pairs.remove_all(database)
            audit(database, config, "pairs_forgotten")
        wipe(database, "The pairs are")
    return count


def _seen(
    database: Database, vault: Vault, pipeline: Pipeline, enrolled: Sequence[Enrolled]
) -> list[Enrolled]:
    """The kept pairs. A NIR template makes one too, with its person's photo."""
    log.info("Reading the pairs.")
    kept = [
        Enrolled(person, band, dict(pipeline.embedder.probe({band: crop})))
        for person, band, crop in pairs.load(database, vault)
    ]
    return kept + [row for row in enrolled if row.band == "nir"][: pairs.MAX_PAIRS]
