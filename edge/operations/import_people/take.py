"""Taking one row into the store, in one short transaction."""

from __future__ import annotations

import shlex
from dataclasses import replace
from functools import cached_property

from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.consent import record_consent
from edge.operations.directory import listing_of
from edge.operations.enrol import Enrolment, Made, Register, UnlikeError, usable_templates
from edge.operations.import_people.cells import is_garbled
from edge.operations.import_people.identify import (
    Candidates,
    identify,
    is_called,
    name_fits,
    was_erased,
)
from edge.operations.import_people.plan import Plan, is_named
from edge.operations.import_people.result import Result
from edge.operations.import_people.row import Row
from edge.operations.import_people.turn import turn
from edge.operations.import_people.update import Updater
from edge.operations.rules import known_groups
from edge.pipeline import Pipeline
from edge.store import people, terms
from edge.store.database import Database
from edge.store.people import Listing


class SkipError(Exception):
    """The row is sound, and is not an import's to act on."""


class Taker:
    def __init__(
        self, database: Database, config: Config, plan: Plan, pipeline: Pipeline | None
    ) -> None:
        self._database, self._config, self._plan, self._given = database, config, plan, pipeline
        self._updater = Updater(database, config, plan)
        self.rows_of: dict[str, Row] = {}
        """The first row of each person so far, by their id."""

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._given or Pipeline(self._config)

    @cached_property
    def _register(self) -> Register:
        return Register(self._database, self._config, self._pipeline)

    def measure_afresh(self) -> None:
        """How alike the people are, as the next import would."""
        vars(self).pop("_register", None)

    def take(self, row: Row, result: Result) -> None:
        database, found = self._database, self._candidates(row)
        result.notes += filter(None, [found.warning])
        if is_garbled(row.name) and all(each.name != row.name for each in found.people):
            raise InputError("The spreadsheet lost this name. Type it again; save as CSV UTF-8.")
        known_groups(terms.rules(database), row.groups)
        made = self._read_new_photos(row, found, result)
        if not made and not found.people:
            result.needs_photo = True
            result.problems = result.problems or ["There is no photo. A new person needs one."]
            return
        if made:
            self._register.catch_up()
        with turn(database, rest=not made):
            # Again, since someone may have been erased or changed meanwhile.
            found = self._candidates(row)
            # With no new face, or none to set it beside, only the name shows whose row it is.
            if found.by == "id" and not (made and found.people[0].photos):
                self._check_name(row, found.people[0])
            done = self._enrol(row, found, made) if made else self._without_photo(row, found)
            first = self.rows_of.get(done.person.id, row)
            if first.details != row.details:
                raise InputError(f"This is also the person of {first.where}, which differs.")
            taken = [digest for path, digest in row.digests.items() if str(path) in made]
            people.add_digests(database, done.person, taken)
            old = listing_of(database, done.person)
            changed, notes = self._updater.update(old, row, may_rename=found.by == "id")
            if made:
                # Refuses the photos if a consent is required, and there is still none.
                record_consent(database, self._config, done.person, None)
        self.rows_of[done.person.id] = first
        result.person, result.photos_added = done.person, len(done.added)
        result.changed = [] if done.is_new else changed
        is_updated = changed or done.added
        result.outcome = "added" if done.is_new else "updated" if is_updated else "unchanged"
        result.notes += notes + done.notes(self._plan.options.band)
        result.notes += self._notes_on_newcomer(row, found) if done.is_new else []
        if not old.photos:
            result.needs_photo = result.locked_out = True
            result.problems.append(
                "They have no photo, and cannot get in. Name a new one, or use "
                f"`nightgate people add {old.id} PHOTO`."
            )

    def _notes_on_newcomer(self, row: Row, found: Candidates) -> list[str]:
        notes = []
        expects_group = "groups" in row.left_empty or terms.rules(self._database).groups
        if expects_group and "groups" not in row.terms:
            notes.append("In no group, and so let in at any door, at any time.")
        if found.people:
            notes.append("Enrolled as another person of that name, since the face differs.")
        return notes

    def _candidates(self, row: Row) -> Candidates:
        found = identify(self._database, row)
        if found.people and all(each.from_fleet for each in found.people):
            if found.by == "id" or not row.external_id:
                raise SkipError("Kept by the fleet's operator, and left alone.")
            found = replace(found, people=[])
        if not found.people:
            self._check_not_erased(row)
        return found

    def _check_not_erased(self, row: Row) -> None:
        allowed = any(is_named(row, typed) for typed in self._plan.options.enrol_again)
        if not allowed and was_erased(self._database, row):
            typed = shlex.quote(row.external_id or row.name)
            raise SkipError(
                "Someone with this id, name or photo was erased, and an import does not bring "
                f"them back. To enrol them, add --enrol-again {typed}."
            )

    def _check_name(self, row: Row, who: Listing) -> None:
        """A reused id, or a column that was sorted alone, would hand one's face to another."""
        known = people.digests(self._database, who.person)
        has_unusable = who.photos and (set(row.digests.values()) - known or row.missing_photos)
        if not is_called(row, who) and (has_unusable or not name_fits(self._database, row, who)):
            raise InputError(
                f"This id is {who.name}'s, and no photo shows that the row is theirs. If it is, "
                f"run `nightgate people rename {who.id} {shlex.quote(row.name)}`. Someone else "
                "needs an id of their own."
            )

    def _read_new_photos(self, row: Row, found: Candidates, result: Result) -> Made:
        known = set()
        if found.by != "name":
            known = people.digests(self._database, found.people[0].person)
        paths = [path for path, digest in row.digests.items() if digest not in known]
        band = self._plan.options.band
        made, problems = usable_templates(self._pipeline, paths, band) if paths else ({}, [])
        result.notes += [
            f"There is no {row.stand_ins[path]} here, so {path} is taken for it."
            for path in paths
            if path in row.stand_ins
        ]
        result.problems += row.missing_photos + problems
        result.needs_photo = bool(result.problems)
        return made

    def _enrol(self, row: Row, found: Candidates, made: Made) -> Enrolment:
        named = [each.person for each in found.people if not each.from_fleet]
        try:
            done = self._register.enrol_among(named, row.label, made)
        except UnlikeError:
            # A namesake, if each person of that name has a row of their own.
            if found.by != "name" or any(each.id not in self.rows_of for each in named):
                raise
            self._check_not_erased(row)
            done = self._register.enrol_among([], row.label, made)
        if done.is_new and self._plan.options.enrol_again and was_erased(self._database, row):
            audit(self._database, self._config, "person_enrolled_again", done.person)
        return done

    def _without_photo(self, row: Row, found: Candidates) -> Enrolment:
        if found.by == "name" and (row.external_id or row.photos or row.missing_photos):
            self._check_not_erased(row)
        if not self._plan.means_one(row, found):
            others = " or ".join(f"{each.name} ({each.id})" for each in found.people)
            raise InputError(
                f"Cannot tell whether this is {others or 'anyone enrolled'}. Give a usable photo "
                "of them, or their name and id as `nightgate people export` has them."
            )
        return Enrolment(found.people[0].person, False, [])
