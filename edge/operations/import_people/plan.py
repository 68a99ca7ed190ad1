"""Reading a list and setting it beside the store. This changes nothing, and needs no models."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from edge.access.rules import Rules
from edge.capture.photos import SUFFIXES
from edge.config import Config
from edge.errors import InputError
from edge.operations.enrol import MAX_PHOTOS
from edge.operations.import_people.cells import ANY_DOOR, is_garbled
from edge.operations.import_people.folders import contents, read_folder
from edge.operations.import_people.identify import Candidates, identify, name_fits
from edge.operations.import_people.options import Options
from edge.operations.import_people.row import MAX_ROWS, Row
from edge.operations.import_people.sheet import read_sheet
from edge.operations.import_people.table import is_list
from edge.operations.people import clean_name
from edge.store import people, terms
from edge.store.database import Database, open_database
from edge.store.people import Listing


@dataclass(frozen=True)
class Plan:
    options: Options
    rows: list[Row]
    notes: list[str]
    leavers: list[Listing]
    """Whom a sync will suspend."""
    returning: list[Listing]
    """Whom an earlier sync suspended, and this one will resume."""
    cards: dict[str, object]
    """The card that the list gives each enrolled person, by their id."""

    @property
    def steps(self) -> int:
        return len(self.rows) + len(self.leavers)

    def has_namesake(self, row: Row) -> bool:
        return self._called[row.label.casefold()] > 1

    def means_one(self, row: Row, found: Candidates) -> bool:
        """Whether the row picks out one person, with no new photo to show it."""
        return found.by != "name" or (len(found.people) == 1 and not self.has_namesake(row))

    @cached_property
    def _called(self) -> Counter[str]:
        return Counter(row.label.casefold() for row in self.rows)


def plan_import(config: Config, path: Path, options: Options) -> Plan:
    rows, notes = _read(path, options)
    _check(rows, options)
    listed, wanted, cards = set(), set(), {}
    with open_database(config.terminal.state) as database:
        _clear_groups(rows, terms.rules(database))
        for row in rows:
            ids = _listed_by(database, row)
            listed.update(ids)
            if not row.problems and not row.terms.get("suspended"):
                wanted.update(ids)
            if not row.problems and len(ids) == 1 and "card" in row.terms:
                cards[ids[0]] = row.terms["card"]
        own = [p for p in people.listing(database) if not p.from_fleet] if options.sync else []
    leavers = [each for each in own if each.id not in listed and not each.terms.suspended]
    returning = [each for each in own if each.id in wanted and each.suspended_by == "sync"]
    return Plan(options, rows, notes, leavers, returning, cards)


def is_named(row: Row, typed: str) -> bool:
    return clean_name(typed).casefold() in (row.name.casefold(), (row.external_id or "").casefold())


def _listed_by(database: Database, row: Row) -> list[str]:
    """A row with a mistake in it still shows that its person has not left, if it is theirs."""
    found = identify(database, row, read_photos=False)
    # It may say that they have left, and will not suspend them itself.
    if row.may_suspend and not (row.terms.get("suspended") and len(found.people) == 1):
        return []
    if found.by == "id" and not (is_garbled(row.name) or name_fits(database, row, found.people[0])):
        return []
    return [each.id for each in found.people]


def _clear_groups(rows: list[Row], rules: Rules) -> None:
    """Where a row says `any door`, unless a group, with its own hours, is called that."""
    if all(name.casefold() != ANY_DOOR for name in rules.groups):
        for row in rows:
            if [name.casefold() for name in row.groups] == [ANY_DOOR]:
                row.terms["groups"] = ()


def _read(path: Path, options: Options) -> tuple[list[Row], list[str]]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Name a CSV file, or a folder of photos.")
    if path.suffix.lower() in SUFFIXES and path.is_file():
        raise InputError(f"{path} is one photo. Name its folder, or use `nightgate people add`.")
    # Photos alone would give everyone any door, whatever the list beside them says.
    sheets = [p for p in contents(path) if p.suffix.lower() == ".csv"] if path.is_dir() else [path]
    if len(sheets) > 1:
        raise InputError(f"{path} holds {sheets[0].name} and {sheets[1].name}. Name one of them.")
    if not sheets and (other := next(filter(is_list, contents(path)), None)):
        raise InputError(
            f"{other} looks like the list of these people, and without it they would be let in at "
            "any door, at any time. Save it there as CSV UTF-8, or move it out of the folder."
        )
    rows, notes = read_sheet(sheets[0], options) if sheets else (read_folder(path), [])
    if not rows:
        raise InputError(
            f"{path} lists nobody. Name a CSV file with a row for each person, or a folder of "
            "NAME/*.jpg or ID.jpg."
        )
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} lists over {MAX_ROWS:,} people. Split the list.")
    return rows, [f"Read {sheet}." for sheet in sheets if sheet != path] + notes


def _check(rows: list[Row], options: Options) -> None:
    for typed in options.enrol_again:
        if not any(is_named(row, typed) for row in rows):
            raise InputError(f"No row has the name or id {typed!r}. Check --enrol-again.")
    by_id = defaultdict(list)
    for row in rows:
        if len(row.photos) > MAX_PHOTOS:
            row.problems.append(f"It has over {MAX_PHOTOS} photos. A few different ones will do.")
        for each in filter(None, () if row.problems else (row.external_id, row.own_id)):
            by_id[each.casefold()].append(row)
    # Neither is believed: the one that is wrong may be the one that lets them in.
    for shared, (first, *others) in by_id.items():
        if other := next((row for row in others if row.details != first.details), None):
            for row in (first, *others):
                row.problems.append(
                    f"The id {shared} is on {first.where} and {other.where}, which "
                    "differ. Keep one, or correct the id."
                )
