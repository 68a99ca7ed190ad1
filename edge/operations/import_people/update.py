"""Bringing one person's record into line with their row."""

from __future__ import annotations

from datetime import date

from edge.config import Config
from edge.operations.consent import Agreed, next_consent, record_consent
from edge.operations.directory import change_external_id, change_name, listing_of
from edge.operations.import_people.cells import ANY_DOOR
from edge.operations.import_people.plan import Plan
from edge.operations.import_people.row import Row
from edge.operations.rules import change_terms
from edge.store import consents, people, terms
from edge.store.database import Database
from edge.store.people import Listing
from edge.values import Person

_TO_CLEAR = {"groups": ANY_DOOR, "suspended": "active", "extra_time": "no"}


class Updater:
    """Call it in a transaction."""

    def __init__(self, database: Database, config: Config, plan: Plan) -> None:
        self._database, self._config, self._plan = database, config, plan
        # A leaver's row gets here only if its new photo has shown it to be theirs after all.
        self._returning = {each.id for each in plan.returning + plan.leavers}

    def update(self, old: Listing, row: Row, may_rename: bool) -> tuple[list[str], list[str]]:
        """The fields that changed, and notes on those that did not."""
        database, config, person = self._database, self._config, old.person
        if may_rename and row.name:
            change_name(database, config, person, row.name)
        if row.external_id and not self._has_id(old, row.external_id):
            change_external_id(database, config, person, row.external_id)
        changes = {field: value for field, value in row.terms.items() if field != "suspended"}
        if (suspended := self._suspended(old, row)) != old.terms.suspended:
            changes["suspended"] = suspended
        self._free_card(person, row)
        change_terms(database, config, person, changes)
        if changes.get("suspended"):
            people.set_suspended_by(database, person, "column")
        new = listing_of(database, person)
        changed = [key for key in ("name", "external_id") if vars(new)[key] != vars(old)[key]]
        changed += [field for field, value in new.terms if value != getattr(old.terms, field)]
        is_recorded, notes = self._update_consent(person, row)
        notes += [f"Replaces the name {old.name!r}."] * ("name" in changed)
        return changed + ["consent"] * is_recorded, notes + _notes(new, row)

    def _update_consent(self, person: Person, row: Row) -> tuple[bool, list[str]]:
        """Last year's yes is no consent to this year's notice, and undoes no later one."""
        records, said = consents.of(self._database, person), row.consent or Agreed()
        matches = [said.items() <= vars(each.consent).items() for each in records]
        if any(matches[-1:]):
            return False, []
        if records and (any(matches) or said.get("given", date.max) < records[-1].day):
            return False, ["A later consent is on record, and stays. `people consent` changes it."]
        consent = self._plan.options.consent
        if row.consent is not None:
            old = records[-1].consent if records else None
            is_new = "given" in said and (old is None or said["given"] != old.given)
            consent = next_consent(self._config, old, row.consent, is_new)
        if not (consent and record_consent(self._database, self._config, person, consent)):
            return False, []
        end = f"Their consent ends on {consent.until}, and they will then be erased."
        return True, [end] * bool(consent.until)

    @staticmethod
    def _has_id(old: Listing, typed: str) -> bool:
        known = (old.id, old.external_id or old.id)
        return typed.lstrip("0").lower() in (each.lstrip("0").lower() for each in known)

    def _suspended(self, old: Listing, row: Row) -> bool:
        said = row.terms.get("suspended")
        if said or not old.terms.suspended:
            return bool(said)
        if old.suspended_by == "sync":
            return old.id not in self._returning
        return not (old.suspended_by == "column" and said is False)

    def _free_card(self, person: Person, row: Row) -> None:
        """From someone whose own row, further down, gives them another."""
        card = row.terms.get("card")
        for holder in terms.card_holders(self._database, str(card)) if card else ():
            moves = holder.id != person.id and self._plan.cards.get(holder.id, card) != card
            if moves and not listing_of(self._database, holder).from_fleet:
                change_terms(self._database, self._config, holder, {"card": None})


def _notes(new: Listing, row: Row) -> list[str]:
    notes = [
        f"The empty cell leaves {field.replace('_', ' ')} as it is. To clear it, write "
        f"`{_TO_CLEAR.get(field, 'none')}`."
        for field in row.left_empty
        if getattr(new.terms, field) and (field != "suspended" or new.suspended_by == "column")
    ]
    if new.terms.suspended and not row.terms.get("suspended") and new.suspended_by != "column":
        how = "as a leaver. --sync" if new.suspended_by else "by hand. `people set --resume`"
        notes.append(f"Still suspended {how} resumes them.")
    return notes
