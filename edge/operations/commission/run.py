"""The operator's actions: commission a mode, export its samples, forget them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from edge.config import Config
from edge.errors import InputError, StoreError
from edge.operations.audit import audit
from edge.operations.commission import plan
from edge.operations.commission.folders import mode_of_folders, read_presentations
from edge.operations.commission.models import keep_models
from edge.operations.commission.presentations import LIVE, Presentation
from edge.operations.commission.report import write_report
from edge.operations.commission.samples import (
    link_samples,
    load_samples,
    sample_faces,
    save_samples,
)
from edge.operations.commission.trial import run_trial
from edge.operations.gallery import load_enrolled
from edge.pipeline import Pipeline
from edge.store import commissions, modes
from edge.store.commissions import Commission
from edge.store.database import now, open_database, transaction
from edge.store.vault import Vault
from edge.store.wipe import wipe
from edge.values import MODES, Band, Mode


@dataclass(frozen=True)
class Result:
    passed: bool
    report: str
    path: Path


def commission_from_folders(
    config: Config, pipeline: Pipeline, live: Path, attack: Path, band: Band | None
) -> Result:
    mode = mode_of_folders(live, attack, band)
    if config.cameras.fitted and mode not in config.cameras.modes:
        raise InputError(
            f"These folders are for mode {mode}, but the configured cameras run in "
            f"{' and '.join(config.cameras.modes)}. docs/commissioning.md shows what each needs."
        )
    people = read_presentations(pipeline, live, LIVE, mode)
    attacks = read_presentations(pipeline, attack, "attack", mode)
    plan.check(people, attacks)
    plan.check_labels(people, attacks, pipeline.judge)
    return commission(config, pipeline, mode, people + attacks)


def commission(config: Config, pipeline: Pipeline, mode: Mode, shown: list[Presentation]) -> Result:
    """Arms the mode if its test passes, and disarms it if not. Unusable samples change nothing."""
    live, attacks = [p for p in shown if p.live], [p for p in shown if not p.live]
    divided = plan.divide(live, attacks, pipeline)
    trial, state = run_trial(pipeline, divided), config.terminal.state
    judge = trial.adaptation.judge
    with open_database(state) as database:
        enrolled, vault = load_enrolled(database, config, pipeline), Vault(state, database)
        with transaction(database):
            if any(trial.shortages()) and modes.armed(database).get(mode) == "commissioned":
                raise InputError(
                    f"{' '.join(trial.shortages())} Mode {mode} keeps its last commissioning."
                )
            keep_models(database, pipeline.bundle, state)
            commissions.remove(database, mode)
            commissions.save(
                database, vault, Commission(mode, judge.version, judge.heads, trial.passed)
            )
            save_samples(database, vault, pipeline, mode, divided)
            link_samples(
                database, sample_faces(database, vault, pipeline), enrolled, pipeline.space
            )
            if trial.passed:
                modes.arm(database, mode, "commissioned")
            else:
                modes.disarm(database, mode)
            audit(database, config, "commissioned", modes=[mode], passed=trial.passed)
        # Only replaced samples are at stake, and the report must not be lost for them.
        with suppress(StoreError):
            wipe(database, "The old samples are")
    time = now()
    path = state / "reports" / f"commission-{mode}-{time[:19].replace(':', '')}.md"
    report = write_report(trial, config.terminal.id, mode, time)
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_text(report, encoding="utf-8")
    except OSError as error:
        raise StoreError(
            f"{report}\nCannot save this report in {path}: {error.strerror}."
        ) from error
    return Result(trial.passed, report, path)


def export_samples(config: Config, folder: Path) -> int:
    """Writes them unsealed, as `KIND/*.png`, for `nightgate-export train --site`."""
    with open_database(config.terminal.state) as database:
        vault = Vault(config.terminal.state, database)
        pictures = {
            folder / each.kind / f"{mode}-{number:03}-{frame}-{view.band}.png": view.image
            for mode in MODES
            for number, each in enumerate(load_samples(database, vault, mode))
            for frame, shot in enumerate(each.shots)
            for view in shot.views
        }
        if not pictures:
            raise InputError("No samples are stored. Run `nightgate commission` first.")
        try:
            folder.mkdir(mode=0o700, parents=True)
            # Logged first, so that no face leaves unlogged.
            with transaction(database):
                audit(database, config, "samples_exported")
            for path, image in pictures.items():
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(cv2.imencode(".png", image)[1].tobytes())
        except OSError as error:
            raise InputError(
                f"Cannot write {folder}: {error.strerror}. Name a new folder."
            ) from error
    return len(pictures)


def forget(config: Config) -> list[Mode]:
    """Erases the samples and the adaptation, and disarms what they armed. Returns those modes."""
    with open_database(config.terminal.state) as database:
        with transaction(database):
            armed = [mode for mode, how in modes.armed(database).items() if how == "commissioned"]
            for mode in MODES:
                commissions.remove(database, mode)
            for mode in armed:
                modes.disarm(database, mode)
            audit(database, config, "commissioning_forgotten", modes=armed)
        wipe(database, "The samples are")
    return armed
