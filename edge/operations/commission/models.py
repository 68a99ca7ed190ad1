"""Which liveness model each commissioned mode runs. A new one must first pass the old test."""

from __future__ import annotations

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import GATE_ROLES
from edge.config import Config
from edge.errors import StoreError
from edge.files import write_folder
from edge.liveness.judge import Judge
from edge.operations.audit import audit
from edge.operations.commission.samples import load_samples
from edge.operations.commission.trial import run_trial
from edge.pipeline import Pipeline
from edge.store import commissions
from edge.store.commissions import Commission
from edge.store.database import Database, revision, transaction
from edge.store.vault import Vault
from edge.values import Mode

log = logging.getLogger(__name__)

FOLDER = "liveness"


def load_judges(database: Database, config: Config, pipeline: Pipeline) -> dict[Mode, Judge]:
    state, newest = config.terminal.state, pipeline.judge
    vault, judges = Vault(state, database), {}
    for commission in commissions.load(database, vault):
        if newest.version not in (commission.model, commission.failed_model):
            commission = _try_newest(database, vault, config, pipeline, commission)
        if commission.model == newest.version:
            judge = newest
        else:
            judge = Judge(Bundle.of(config.with_bundle(state / FOLDER / commission.model)))
        judges[commission.mode] = judge.adapted(commission.heads)
    return judges


def keep_models(database: Database, bundle: Bundle, state: Path) -> None:
    """Copies the liveness models into the state folder, where an upgrade cannot replace them.

    Older copies that no mode runs are dropped, so call it inside a transaction.
    """
    target = state / FOLDER / bundle.liveness_version
    if target.exists():
        return
    files = bundle.files((*GATE_ROLES, "vit"))
    try:
        in_use = commissions.models(database)
        for unused in (path for path in target.parent.glob("*") if path.name not in in_use):
            shutil.rmtree(unused, ignore_errors=True)
        write_folder(target, files)
    except OSError as error:
        raise StoreError(f"Cannot write {target}: {error.strerror}. Free some space.") from error


def _try_newest(
    database: Database, vault: Vault, config: Config, pipeline: Pipeline, old: Commission
) -> Commission:
    log.info("Testing the new liveness model on the stored samples of mode %s.", old.mode)
    read_at, version = revision(database), pipeline.judge.version
    trial = run_trial(pipeline, load_samples(database, vault, old.mode))
    if trial.passed or not old.passed:
        new = Commission(old.mode, version, trial.adaptation.judge.heads, trial.passed)
    else:
        new = replace(old, failed_model=version)
    with transaction(database):
        # Otherwise the mode may have been commissioned afresh meanwhile, and that must stand.
        if revision(database) == read_at:
            keep_models(database, pipeline.bundle, config.terminal.state)
            commissions.save(database, vault, new)
            audit(database, config, "liveness_model_tested", modes=[old.mode], passed=trial.passed)
    return new
