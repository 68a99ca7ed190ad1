"""Carrying out a plan: the order of the work."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial

from edge.config import Config
from edge.errors import InputError
from edge.operations.enrol import FaceError
from edge.operations.gallery import load_enrolled
from edge.operations.import_people.plan import Plan
from edge.operations.import_people.result import Outcome, Result
from edge.operations.import_people.suspend import suspend, suspend_anyway
from edge.operations.import_people.take import SkipError, Taker
from edge.pipeline import Pipeline
from edge.store.database import Database, open_database
from edge.store.rehearsal import rehearsal


def run_import(
    config: Config, plan: Plan, pipeline: Pipeline | None = None, dry_run: bool = False
) -> Iterator[Result]:
    """One result for each of `plan.steps`. The models are loaded only if a photo is new."""
    with open_database(config.terminal.state) as stored:
        if dry_run:
            # The copy has no crops, from which to embed everyone again for a new model.
            load_enrolled(stored, config, pipeline := pipeline or Pipeline(config))
        with rehearsal(stored) if dry_run else nullcontext(stored) as database:
            # Leavers first: an import that is cut short has then shut them out.
            for leaver in plan.leavers:
                is_new = suspend(database, config, leaver, "sync")
                outcome: Outcome = "suspended" if is_new else "unchanged"
                yield Result("not listed", leaver.name, outcome, leaver.person)
            yield from _rows(database, config, plan, pipeline)


def _rows(
    database: Database, config: Config, plan: Plan, pipeline: Pipeline | None
) -> Iterator[Result]:
    """A face is judged by who is enrolled so far.

    So refused ones are tried until nothing more changes, or a second import would take them.
    """
    taker, rows = Taker(database, config, plan, pipeline), plan.rows
    final = partial(suspend_anyway, database, config, plan)
    while True:
        doubted, known, added = [], len(taker.rows_of), 0
        for row in rows:
            result = Result(row.where, row.label, problems=list(row.problems))
            try:
                if not row.problems:
                    taker.take(row, result)
            except SkipError as why:
                result = Result(row.where, row.label, "skipped", notes=[str(why)])
            except InputError as error:
                result.problems.append(str(error))
                if isinstance(error, FaceError):
                    doubted.append((row, result))
                    continue
            added += result.photos_added
            yield final(row, result)
        rows = [row for row, _ in doubted]
        if not added and not (len(taker.rows_of) > known and any(map(plan.has_namesake, rows))):
            break
        taker.measure_afresh()
    yield from (final(row, result) for row, result in doubted)
