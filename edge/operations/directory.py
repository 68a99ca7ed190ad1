"""Looking people up, and changing what they are called. None of it needs the models."""

from __future__ import annotations

from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.people import MAX_NAME_LENGTH, clean_name, find_one
from edge.store import people
from edge.store.database import Database, open_database, snapshot, transaction
from edge.store.people import Listing, Page
from edge.values import Band, Person

MAX_PAGE = 1000


def search_people(
    config: Config, text: str = "", group: str | None = None, offset: int = 0, limit: int = 50
) -> Page:
    """In name order. `text` is words of a name, the start of an id, a card number or a group."""
    if offset < 0 or not 0 < limit <= MAX_PAGE:
        raise InputError(f"A page holds 1 to {MAX_PAGE} people, and starts at 0 or later.")
    text = clean_name(text[:MAX_NAME_LENGTH]) if text.strip() else ""
    with open_database(config.terminal.state) as database, snapshot(database):
        return people.search(database, text, group, offset, limit)


def show_person(config: Config, id_or_name: str) -> Listing:
    with open_database(config.terminal.state) as database, snapshot(database):
        return listing_of(database, find_one(database, config, id_or_name))


def photo_numbers(config: Config, person: Person) -> dict[int, Band]:
    with open_database(config.terminal.state) as database:
        return people.photo_bands(database, person)


def rename_person(config: Config, id_or_name: str, name: str) -> Person:
    """Two people may share a name."""
    with open_database(config.terminal.state) as database, transaction(database):
        return change_name(database, config, _own(database, config, id_or_name), name)


def set_external_id(config: Config, id_or_name: str, external_id: str | None) -> Person:
    with open_database(config.terminal.state) as database, transaction(database):
        person = _own(database, config, id_or_name)
        change_external_id(database, config, person, external_id)
    return person


def change_name(database: Database, config: Config, person: Person, typed: str) -> Person:
    """Call it in a transaction."""
    renamed = Person(person.id, clean_name(typed))
    if renamed != person:
        people.rename(database, person, renamed.name)
        audit(database, config, "person_renamed", renamed)
    return renamed


def change_external_id(
    database: Database, config: Config, person: Person, typed: str | None
) -> None:
    """Call it in a transaction."""
    new = clean_name(typed) if typed else None
    holder = new and holder_of(database, new)
    if holder and holder.id != person.id:
        raise InputError(f"The id {new} is {holder.name}'s ({holder.id}). Take it from them first.")
    if new != listing_of(database, person).external_id:
        people.set_external_id(database, person, new)
        audit(database, config, "external_id_changed", person)


def holder_of(database: Database, any_id: str) -> Listing | None:
    """Whoever has it as their id, or as their external id."""
    alike = people.with_id_like(database, any_id)
    exact = (each for each in alike if len(each.external_id or "") == len(any_id))
    return next(exact, None) or people.get(database, any_id.lower())


def listing_of(database: Database, person: Person) -> Listing:
    if not (found := people.get(database, person.id)):
        raise InputError(f"{person.name} was erased meanwhile. Look them up again.")
    return found


def _own(database: Database, config: Config, id_or_name: str) -> Person:
    person = find_one(database, config, id_or_name)
    if listing_of(database, person).from_fleet:
        raise InputError(f"{person.name} is kept by the fleet's operator. Change them there.")
    return person
