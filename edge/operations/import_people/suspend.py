"""Shutting out leavers, whatever else is wrong with the list."""

from __future__ import annotations

from edge.config import Config
from edge.operations.import_people.identify import identify
from edge.operations.import_people.plan import Plan
from edge.operations.import_people.result import Result
from edge.operations.import_people.row import Row
from edge.operations.import_people.turn import turn
from edge.operations.rules import change_terms
from edge.store import people
from edge.store.database import Database
from edge.store.people import Listing, SuspendedBy


def suspend(database: Database, config: Config, who: Listing, how: SuspendedBy) -> bool:
    """Returns whether that changed anything."""
    with turn(database):
        now = people.get(database, who.id)
        if not now or now.terms.suspended or now.from_fleet:
            return False
        change_terms(database, config, now.person, {"suspended": True})
        people.set_suspended_by(database, now.person, how)
    return True


def suspend_anyway(
    database: Database, config: Config, plan: Plan, row: Row, result: Result
) -> Result:
    """A mistake elsewhere in a row that says so must not keep the door open to them."""
    if result.outcome not in ("refused", "skipped") or not row.may_suspend:
        return result
    found = identify(database, row)
    # Nobody is left to suspend, as when they were erased.
    if all(each.terms.suspended for each in found.people) and (
        found.people or result.outcome == "skipped"
    ):
        return result
    if not plan.means_one(row, found):
        why = "the row fits no one enrolled person. Give their id"
    elif (who := found.people[0]).from_fleet:
        why = "suspend them on the fleet operator's computer"
    elif not row.terms.get("suspended"):
        why = "the cells have shifted, and one of them may say so. Correct the row"
    else:
        if suspend(database, config, who, "column"):
            result.person, result.changed = who.person, ["suspended"]
            result.notes.append(f"Its suspension still holds for {who.name} ({who.id}).")
        return result
    result.problems.append(f"NOT suspended: {why}.")
    return result
