"""Changing groups, holidays, people's terms, and the operator's word on the clock."""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import date

from edge.access.rules import Group, Rules, Terms
from edge.config import Config
from edge.errors import InputError
from edge.operations import clock
from edge.operations.audit import audit
from edge.operations.orders import Order, even_if_unsaved
from edge.operations.people import clean_name, find_one
from edge.store import people, terms
from edge.store.database import Database, open_database, transaction
from edge.validation import revised
from edge.values import Person


def read_rules(config: Config) -> tuple[Rules, dict[str, int]]:
    """With how many people each group has."""
    with open_database(config.terminal.state) as database:
        return terms.rules(database), terms.group_sizes(database)


def version_of(record: Group | Terms | None) -> str:
    """What a form sends back as `shown`, so that it cannot undo a change that it never saw."""
    return hashlib.sha256(record.model_dump_json().encode()).hexdigest() if record else ""


def set_group(
    config: Config, typed: str, changes: Mapping[str, object], shown: str | None = None
) -> tuple[str, Group]:
    """Makes the group, or changes those of its fields that are named. `shown=""` only makes."""
    with open_database(config.terminal.state) as database, transaction(database):
        rules = terms.rules(database)
        name = _spelling(rules, typed) or clean_name(typed)
        if "," in name or ";" in name:
            raise InputError("A group's name cannot hold , or ; since lists of groups use them.")
        if shown == "" and name in rules.groups:
            raise InputError(f"There is a group {name} already. Change it, or use another name.")
        _check_unchanged(rules.groups.get(name), shown)
        group = revised(rules.groups.get(name, Group()), changes)
        terms.save_rules(database, revised(rules, {"groups": {**rules.groups, name: group}}))
        audit(database, config, "group_set", message=f"{name}: {describe_group(group)}")
    return name, group


def remove_group(config: Config, typed: str) -> str:
    with open_database(config.terminal.state) as database, transaction(database):
        rules = terms.rules(database)
        (name,) = known_groups(rules, [typed])
        # Whoever lost their last group would be let in everywhere, at any time.
        if size := terms.group_sizes(database).get(name):
            raise InputError(f"The group {name} still has people ({size}). Move them out first.")
        groups = {other: group for other, group in rules.groups.items() if other != name}
        terms.save_rules(database, revised(rules, {"groups": groups}))
        audit(database, config, "group_removed", message=name)
    return name


def set_holiday(config: Config, day: date, name: str | None) -> None:
    """With no name, the day is an ordinary one again."""
    with open_database(config.terminal.state) as database, transaction(database):
        rules = terms.rules(database)
        holidays = dict(rules.holidays)
        if name is not None:
            holidays[day] = clean_name(name)
        elif holidays.pop(day, None) is None:
            raise InputError(f"{day} is not a holiday. `nightgate holidays list` shows them.")
        terms.save_rules(database, revised(rules, {"holidays": dict(sorted(holidays.items()))}))
        audit(database, config, "holiday_added" if name else "holiday_removed", message=str(day))


def set_terms(
    config: Config, id_or_name: str, changes: Mapping[str, object], shown: str | None = None
) -> tuple[Person, Terms]:
    with open_database(config.terminal.state) as database:
        person = find_one(database, config, id_or_name)
        urgent = even_if_unsaved(config, Order("suspension", person.id))
        with urgent if changes.get("suspended") else nullcontext(), transaction(database):
            # Again, since they may have been erased meanwhile.
            person = find_one(database, config, person.id)
            _check_unchanged(terms.of(database, person), shown)
            return person, change_terms(database, config, person, changes)


def change_terms(
    database: Database, config: Config, person: Person, changes: Mapping[str, object]
) -> Terms:
    """Call it in a transaction. `changes` holds fields of `Terms`."""
    old = terms.of(database, person)
    new = revised(old, changes)
    if new.groups != old.groups:
        new = revised(new, {"groups": known_groups(terms.rules(database), new.groups)})
    for holder in terms.card_holders(database, new.card) if new.card else ():
        if holder.id != person.id:
            raise InputError(
                f"Card {new.card} is {holder.name}'s ({holder.id}). Take it from them first."
            )
    # Only the fields' names: the log outlives the person's erasure.
    if changed := [field for field, value in new if value != getattr(old, field)]:
        terms.save(database, person, new)
        audit(database, config, "terms_changed", person, how=" ".join(changed))
    if "suspended" in changes:
        # Even if an import had suspended them already, no import may now resume them.
        people.set_suspended_by(database, person, None)
    return new


def known_groups(rules: Rules, typed: Iterable[str]) -> tuple[str, ...]:
    """As the rules spell them."""
    names = set()
    for each in typed:
        if not (name := _spelling(rules, each)):
            near = "".join(f"Is it {n}? " for n in difflib.get_close_matches(each, rules.groups, 1))
            raise InputError(
                f"There is no group {each!r}. {near}`nightgate groups set` makes a new one."
            )
        names.add(name)
    return tuple(sorted(names))


def trust_clock(config: Config, trusted: bool) -> None:
    if trusted and clock.utc_now() < clock.EARLIEST:
        raise InputError(f"The clock says {clock.utc_now():%Y}. Set it first: timedatectl set-time")
    with open_database(config.terminal.state) as database, transaction(database):
        clock.vouch(database, "operator" if trusted else None)
        audit(database, config, "clock_trusted" if trusted else "clock_distrusted")


def clock_source(config: Config) -> clock.Source | None:
    with open_database(config.terminal.state) as database:
        return clock.trusted_by(database, config)


def describe_group(group: Group) -> str:
    where = (
        "" if group.terminals == ("*",) else f" at {', '.join(group.terminals) or 'no terminal'}"
    )
    return group.hours + where


def describe_terms(own: Terms) -> str:
    notes = [
        own.suspended and "suspended",
        own.groups and f"in {', '.join(own.groups)}",
        own.valid_from and f"from {own.valid_from}",
        own.valid_until and f"until {own.valid_until}",
        own.card and f"card {own.card}",
        own.extra_time and "extra time",
    ]
    return "; ".join(str(note) for note in notes if note)


def _check_unchanged(record: Group | Terms | None, shown: str | None) -> None:
    if shown is not None and shown != version_of(record):
        raise InputError(
            "This has changed since it was shown, so nothing was saved. Load the page again."
        )


def _spelling(rules: Rules, typed: str) -> str | None:
    folded = clean_name(typed).casefold()
    return next((name for name in rules.groups if name.casefold() == folded), None)
