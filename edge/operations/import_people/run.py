"""Carrying out a plan, with one short transaction for each row."""

from __future__ import annotations

import shlex
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.consent import record_consent
from edge.operations.directory import listing_of
from edge.operations.enrol import (
    Enrolment,
    FaceError,
    Made,
    Register,
    UnlikeError,
    usable_templates,
)
from edge.operations.gallery import load_enrolled
from edge.operations.import_people.cells import is_garbled
from edge.operations.import_people.identify import Candidates, identify, was_erased
from edge.operations.import_people.plan import Plan, is_named
from edge.operations.import_people.row import Row
from edge.operations.import_people.update import Updater
from edge.operations.rules import change_terms, known_groups
from edge.pipeline import Pipeline
from edge.store import people, terms
from edge.store.database import Database, open_database, transaction
from edge.store.people import Listing, SuspendedBy
from edge.store.rehearsal import rehearsal
from edge.store.spelling import plain_words
from edge.values import Person

MAX_REST_S = 0.1

Outcome = Literal["added", "updated", "unchanged", "suspended", "skipped", "refused"]


@dataclass
class Result:
    where: str
    name: str
    outcome: Outcome = "refused"
    person: Person | None = None
    photos_added: int = 0
    changed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A row that is not refused has them too, if one of its photos is unusable."""
    notes: list[str] = field(default_factory=list)
    needs_photo: bool = False


class _SkipError(Exception):
    """The row is sound, and is not an import's to act on."""


def run_import(
    config: Config, plan: Plan, pipeline: Pipeline | None = None, dry_run: bool = False
) -> Iterator[Result]:
    """One result for each of `plan.steps`. The models are loaded only if a photo is new."""
    with open_database(config.terminal.state) as stored:
        if dry_run:
            # The copy has no crops, from which to embed everyone again for a new model.
            load_enrolled(stored, config, pipeline := pipeline or Pipeline(config))
        with rehearsal(stored) if dry_run else nullcontext(stored) as database:
            yield from _Import(database, config, plan, pipeline).results()


class _Import:
    def __init__(
        self, database: Database, config: Config, plan: Plan, pipeline: Pipeline | None
    ) -> None:
        self._database, self._config, self._plan, self._given = database, config, plan, pipeline
        self._updater = Updater(database, config, plan)
        self._called = Counter(row.label.casefold() for row in plan.rows)
        self._rows_of: dict[str, Row] = {}
        self._doubted: list[tuple[Row, Result]] = []

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._given or Pipeline(self._config)

    @cached_property
    def _register(self) -> Register:
        return Register(self._database, self._config, self._pipeline)

    def results(self) -> Iterator[Result]:
        # Leavers first: an import that is cut short has then shut them out.
        for leaver in self._plan.leavers:
            outcome: Outcome = "suspended" if self._suspend(leaver, "sync") else "unchanged"
            yield Result("not listed", leaver.name, outcome, leaver.person)
        # A face is judged by who is enrolled so far. Refused ones are tried until nothing more
        # changes, or a second import would take them.
        rows = self._plan.rows
        while rows:
            self._doubted, known, added = [], len(self._rows_of), 0
            for row in rows:
                if result := self._result(row):
                    added += result.photos_added
                    yield result
            rows = [row for row, _ in self._doubted]
            if not added and not (
                len(self._rows_of) > known and any(map(self._has_namesake, rows))
            ):
                break
            # Measured afresh, as the next import would.
            vars(self).pop("_register", None)
        yield from (self._still_suspended(row, result) for row, result in self._doubted)

    def _suspend(self, who: Listing, how: SuspendedBy) -> bool:
        with self._turn():
            now = people.get(self._database, who.id)
            if not now or now.terms.suspended or now.from_fleet:
                return False
            change_terms(self._database, self._config, now.person, {"suspended": True})
            people.set_suspended_by(self._database, now.person, how)
        return True

    def _result(self, row: Row) -> Result | None:
        """None if the face is refused, which is not yet final."""
        result = Result(row.where, row.label, problems=list(row.problems))
        try:
            if not row.problems:
                self._import(row, result)
        except _SkipError as why:
            return Result(row.where, row.label, "skipped", notes=[str(why)])
        except InputError as error:
            result.problems.append(str(error))
            if isinstance(error, FaceError):
                self._doubted.append((row, result))
                return None
        return self._still_suspended(row, result)

    def _still_suspended(self, row: Row, result: Result) -> Result:
        """A mistake elsewhere in a row that says so must not keep the door open to them."""
        if result.outcome == "refused" and row.terms.get("suspended"):
            found = identify(self._database, row)
            sure = self._is_sure(row, found)
            if sure and self._suspend(found.people[0], "column"):
                result.person, result.changed = found.people[0].person, ["suspended"]
        return result

    def _import(self, row: Row, result: Result) -> None:
        found = self._candidates(row)
        result.notes += filter(None, [found.warning])
        if is_garbled(row.name) and all(each.name != row.name for each in found.people):
            raise InputError("The spreadsheet lost this name. Type it again; save as CSV UTF-8.")
        known_groups(terms.rules(self._database), row.groups)
        made = self._read_new_photos(row, found, result)
        if not made and not found.people:
            result.needs_photo = True
            result.problems = result.problems or ["There is no photo. A new person needs one."]
            return
        if made:
            self._register.catch_up()
        with self._turn(rest=not made):
            # Again, since someone may have been erased or changed meanwhile.
            found = self._candidates(row)
            done = self._enrol(row, found, made) if made else self._without_photo(row, found)
            first = self._rows_of.get(done.person.id, row)
            if first.details != row.details:
                raise InputError(f"This is also the person of {first.where}, which differs.")
            taken = [digest for path, digest in row.digests.items() if str(path) in made]
            people.add_digests(self._database, done.person, taken)
            old = listing_of(self._database, done.person)
            changed, notes = self._updater.update(old, row, may_rename=found.by == "id")
        self._rows_of[done.person.id] = first
        result.person, result.photos_added = done.person, len(done.added)
        result.changed = [] if done.is_new else changed
        is_updated = changed or done.added
        result.outcome = "added" if done.is_new else "updated" if is_updated else "unchanged"
        result.notes += notes + done.notes(self._plan.options.band)
        if done.is_new and "groups" in row.left_empty:
            result.notes.append("In no group, and so let in at any door, at any time.")
        if done.is_new and found.people:
            result.notes.append("Enrolled as another person of that name, since the face differs.")

    def _candidates(self, row: Row) -> Candidates:
        found = identify(self._database, row)
        if found.people and all(each.from_fleet for each in found.people):
            if found.by == "id" or not row.external_id:
                raise _SkipError("Kept by the fleet's operator, and left alone.")
            found = replace(found, people=[])
        if not found.people:
            self._check_not_erased(row)
        return found

    def _check_not_erased(self, row: Row) -> None:
        allowed = any(is_named(row, typed) for typed in self._plan.options.enrol_again)
        if not allowed and was_erased(self._database, row):
            typed = shlex.quote(row.external_id or row.name)
            raise _SkipError(
                "Someone with this id, name or photo was erased, and an import does not bring "
                f"them back. To enrol them, add --enrol-again {typed}."
            )

    def _read_new_photos(self, row: Row, found: Candidates, result: Result) -> Made:
        known = set()
        if found.by != "name":
            known = people.digests(self._database, found.people[0].person)
        paths = [path for path, digest in row.digests.items() if digest not in known]
        band = self._plan.options.band
        made, problems = usable_templates(self._pipeline, paths, band) if paths else ({}, [])
        result.problems += row.missing_photos + problems
        result.needs_photo = bool(result.problems)
        return made

    def _enrol(self, row: Row, found: Candidates, made: Made) -> Enrolment:
        named = [each.person for each in found.people if not each.from_fleet]
        try:
            done = self._register.enrol_among(named, row.label, made)
        except UnlikeError:
            # A namesake, if each person of that name has a row of their own.
            if found.by != "name" or any(each.id not in self._rows_of for each in named):
                raise
            self._check_not_erased(row)
            done = self._register.enrol_among([], row.label, made)
        consent = self._updater.consent_for(done.person, row)
        record_consent(self._database, self._config, done.person, consent)
        if done.is_new and self._plan.options.enrol_again and was_erased(self._database, row):
            audit(self._database, self._config, "person_enrolled_again", done.person)
        return done

    def _without_photo(self, row: Row, found: Candidates) -> Enrolment:
        if found.by == "name" and (row.external_id or row.photos or row.missing_photos):
            self._check_not_erased(row)
        # A list that only numbers its rows would otherwise give one person another's name.
        names_no_new_photo = found.by == "id" and not self._has_unread_photo(row, found)
        if not (self._is_sure(row, found) or names_no_new_photo):
            others = " or ".join(f"{each.name} ({each.id})" for each in found.people)
            raise InputError(
                f"Cannot tell whether this is {others or 'anyone enrolled'}. Give a usable photo "
                "of them, or their name and id as `nightgate people export` has them."
            )
        return Enrolment(found.people[0].person, False, [])

    def _has_unread_photo(self, row: Row, found: Candidates) -> bool:
        known = people.digests(self._database, found.people[0].person)
        return bool(row.missing_photos or set(row.digests.values()) - known)

    def _is_sure(self, row: Row, found: Candidates) -> bool:
        """Whether the row means one person, with no new photo to show it."""
        if found.by == "id":
            return not row.name or plain_words(row.name) == plain_words(found.people[0].name)
        is_only_one = len(found.people) == 1 and not self._has_namesake(row)
        return found.by == "photo" or is_only_one

    def _has_namesake(self, row: Row) -> bool:
        return self._called[row.label.casefold()] > 1

    @contextmanager
    def _turn(self, rest: bool = True) -> Iterator[None]:
        """SQLite has no queue, so the daemon gets to write only in the rests between our writes."""
        started_s, changes = time.monotonic(), self._database.total_changes
        with transaction(self._database):
            yield
        if rest and self._database.total_changes != changes:
            time.sleep(min(time.monotonic() - started_s, MAX_REST_S))
