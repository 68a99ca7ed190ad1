"""The console's heavy jobs. They run in a process of their own, with their own models."""

from __future__ import annotations

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from edge.config import Config
from edge.errors import InputError
from edge.operations.enrol import Claim, Made, enrol, read_templates
from edge.operations.import_people.options import Options
from edge.operations.import_people.plan import plan_import
from edge.operations.import_people.result import Result
from edge.operations.import_people.run import run_import
from edge.pipeline import Pipeline
from edge.store import people
from edge.store.consents import Consent
from edge.store.database import open_database
from edge.values import Band, Pair
from edge.vision.sighting import mode_of
from edge.web.jobs import Outcome
from edge.web.words import count

MAX_LINES = 1000


class Applicant(NamedTuple):
    name: str
    """Or the id of someone who is enrolled."""
    claim: Claim | None
    consent: Consent | None
    terms: dict[str, object]
    """Stored with the face, so that there is no moment of unlimited access."""


class Tasks:
    def __init__(self, config: Config, tell: Callable[[tuple[int, int]], None]) -> None:
        # Absolute, since a task may change the current folder.
        terminal = config.terminal.model_copy(update={"state": config.terminal.state.absolute()})
        self._config, self._tell = config.model_copy(update={"terminal": terminal}), tell
        self._pipeline = Pipeline(config)

    def enrol_pairs(self, applicant: Applicant, pairs: list[Pair]) -> Outcome:
        """From the first that will do, since each template makes every threshold stricter."""
        for pair in pairs[:-1]:
            with suppress(InputError):
                return self._enrol(applicant, *self._from_camera(pair))
        return self._enrol(applicant, *self._from_camera(pairs[-1]))

    def enrol_photos(self, applicant: Applicant, folder: Path, band: Band | None) -> Outcome:
        # So that messages call each file what its sender did.
        os.chdir(folder)
        photos = sorted(Path().iterdir())
        return self._enrol(applicant, read_templates(self._pipeline, photos, band), band, photos)

    def import_people(self, folder: Path, options: Options, dry: bool, previewed: str) -> Outcome:
        """Nobody is suspended unless `previewed` shows that just these leavers were seen."""
        os.chdir(folder)
        plan = plan_import(self._config, Path(), options)
        leavers = hashlib.sha256(" ".join(each.id for each in plan.leavers).encode()).hexdigest()
        dry = dry or (bool(plan.leavers) and previewed != leavers)
        counts, lists = Counter[str](), defaultdict(list, {"Notes": list(plan.notes)})
        lists["Back in the list, so resumed"] = [each.name for each in plan.returning[:MAX_LINES]]
        for number, result in enumerate(run_import(self._config, plan, self._pipeline, dry), 1):
            counts[result.outcome] += 1
            if (heading := _heading(result)) and len(lists[heading]) < MAX_LINES:
                lists[heading].append(_line(result))
            self._tell((number, plan.steps))
        tally = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.most_common())
        summary = f"Preview, with nothing changed: {tally}." if dry else f"Imported: {tally}."
        outcome = Outcome(summary, bool(counts["refused"]), dict(lists))
        return replace(outcome, previewed=leavers) if dry else outcome

    def _from_camera(self, pair: Pair) -> tuple[Made, Band]:
        """In colour if there is light: that template serves by day and by night."""
        band: Band = "nir" if mode_of(pair) == "nir" else "vis"
        label = "The camera's picture"
        return {label: self._pipeline.template(pair.images[band], label, band)}, band

    def _enrol(
        self, applicant: Applicant, made: Made, band: Band | None, files: Sequence[Path] = ()
    ) -> Outcome:
        name, claim, consent, terms = applicant
        if terms and claim != "namesake":
            self._check_new(name)
        done = enrol(self._config, self._pipeline, name, made, claim, consent, files, changes=terms)
        who, photos = done.person.name, count(len(done.added), "photo")
        known = (
            f"was given {photos} more" if done.added else "is enrolled from these photos already"
        )
        summary = f"{who} {'is enrolled' if done.is_new else known}."
        return Outcome(" ".join([summary, *done.notes(band)]), person_id=done.person.id)

    def _check_new(self, name: str) -> None:
        with open_database(self._config.terminal.state) as database:
            for known in people.find(database, name):
                raise InputError(
                    f"{known.name} is enrolled already, so nothing was changed. Set their groups, "
                    "dates and card on their own page. For someone else of that name, use "
                    "--namesake."
                )


def _heading(result: Result) -> str | None:
    if result.needs_photo:
        return "Need a better photo"
    if result.outcome == "suspended":
        return "Not in the list, so suspended"
    if result.outcome == "refused":
        return "Refused"
    return "Notes" if result.problems or result.notes else None


def _line(result: Result) -> str:
    said = " ".join([*result.problems, *result.notes])
    return f"{result.name} ({result.where}): {said}" if said else result.name
