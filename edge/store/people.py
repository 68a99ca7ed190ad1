"""The list of people."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from edge.access.rules import Terms
from edge.store import erased, terms
from edge.store.database import Database, now
from edge.store.spelling import plain
from edge.values import Band, Person

SuspendedBy = Literal["column", "sync"]
"""How an import suspended someone: their row said so, or they had none."""

_LISTING = (
    "SELECT id, name, (SELECT count(*) FROM templates WHERE person_id = people.id), added, terms, "
    "external_id, from_fleet, suspended_by FROM people"
)
_LIKE = r"LIKE ? ESCAPE '\'"
_Test = tuple[str, list[str]]
_BY_NAME = "ORDER BY folded_name, added"
# Many people have the same terms.
_parse = lru_cache(maxsize=256)(terms.parse)


@dataclass(frozen=True)
class Listing:
    id: str
    name: str
    photos: int
    added: str
    terms: Terms
    external_id: str | None
    from_fleet: bool
    suspended_by: SuspendedBy | None

    @property
    def person(self) -> Person:
        return Person(self.id, self.name)


@dataclass(frozen=True)
class Page:
    people: list[Listing]
    total: int


def add(database: Database, name: str) -> Person:
    person = Person(secrets.token_hex(6), name)
    database.execute(
        "INSERT INTO people (id, name, folded_name, plain_name, added) VALUES (?, ?, ?, ?, ?)",
        (person.id, *_spellings(name), now()),
    )
    return person


def put_from_fleet(database: Database, person: Person) -> None:
    database.execute(
        "INSERT INTO people (id, name, folded_name, plain_name, added, from_fleet) "
        "VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT (id) DO UPDATE SET name = excluded.name, "
        "folded_name = excluded.folded_name, plain_name = excluded.plain_name",
        (person.id, *_spellings(person.name), now()),
    )


def rename(database: Database, person: Person, name: str) -> None:
    database.execute(
        "UPDATE people SET first_folded_name = coalesce(first_folded_name, folded_name), "
        "name = ?, folded_name = ?, plain_name = ? WHERE id = ?",
        (*_spellings(name), person.id),
    )


def set_external_id(database: Database, person: Person, external_id: str | None) -> None:
    database.execute("UPDATE people SET external_id = ? WHERE id = ?", (external_id, person.id))


def set_suspended_by(database: Database, person: Person, how: SuspendedBy | None) -> None:
    database.execute("UPDATE people SET suspended_by = ? WHERE id = ?", (how, person.id))


def add_digests(database: Database, person: Person, digests: Iterable[str]) -> None:
    rows = [(person.id, digest) for digest in digests]
    database.executemany("INSERT OR IGNORE INTO photo_files VALUES (?, ?)", rows)


def digests(database: Database, person: Person) -> set[str]:
    rows = database.execute("SELECT digest FROM photo_files WHERE person_id = ?", (person.id,))
    return {digest for (digest,) in rows}


def photo_bands(database: Database, person: Person) -> dict[int, Band]:
    """By the template's number."""
    select = "SELECT id, band FROM templates WHERE person_id = ? ORDER BY id"
    return dict(database.execute(select, (person.id,)))


def by_id(database: Database, person_id: str) -> Person | None:
    row = database.execute("SELECT id, name FROM people WHERE id = ?", (person_id,)).fetchone()
    return Person(*row) if row else None


def find(database: Database, id_or_name: str) -> list[Person]:
    """The person with this id, or else all who have it as external id or name, in any case."""
    folded = id_or_name.casefold()
    if person := by_id(database, folded):
        return [person]
    others = "SELECT id, name FROM people WHERE external_id = ? OR folded_name = ?"
    return [Person(*row) for row in database.execute(others, (id_or_name, folded))]


def get(database: Database, person_id: str) -> Listing | None:
    return next(iter(_select(database, "WHERE id = ?", [person_id])), None)


def with_id_like(database: Database, external_id: str) -> list[Listing]:
    """Whatever its letter case and leading zeros."""
    where = "WHERE external_id IS NOT NULL AND lower(ltrim(external_id, '0')) = lower(?)"
    return _select(database, where, [external_id.lstrip("0")])


def ever_called(database: Database, name: str) -> list[Listing]:
    where = "WHERE folded_name = :name OR first_folded_name = :name"
    return _select(database, where, {"name": name.casefold()})


def listing(database: Database) -> list[Listing]:
    return _select(database, _BY_NAME, [])


def after(database: Database, last: Listing | None, limit: int) -> list[Listing]:
    """The next in name order."""
    place = (last.name.casefold(), last.added, last.id) if last else ("", "", "")
    rest = f"WHERE (folded_name, added, id) > (?, ?, ?) {_BY_NAME}, id LIMIT ?"
    return _select(database, rest, [*place, limit])


def search(database: Database, text: str, group: str | None, offset: int, limit: int) -> Page:
    """By words of the name, the start of either id, a whole card number, or a group's name."""
    ways = _ways_to_match(database, text)
    tests = [" OR ".join(test for test, _ in ways) or "1"]
    values = [value for _, own in ways for value in own]
    if group:
        test, own = _in_group(group)
        tests, values = [*tests, test], values + own
    found = f"FROM people INDEXED BY people_by_name WHERE ({') AND ('.join(tests)})"
    where = f"WHERE rowid IN (SELECT rowid {found} {_BY_NAME} LIMIT ? OFFSET ?) {_BY_NAME}"
    page = _select(database, where, [*values, limit, offset])
    # The last page has counted them already.
    if len(page) < limit and (page or not offset):
        return Page(page, offset + len(page))
    return Page(page, database.execute(f"SELECT count(*) {found}", values).fetchone()[0])


def remove(database: Database, person: Person) -> None:
    """Leaves keyed hashes, by which an import knows not to enrol them again."""
    select = "SELECT external_id, folded_name, first_folded_name FROM people WHERE id = ?"
    for external_id, *names in database.execute(select, (person.id,)).fetchall():
        ids, files = [person.id, external_id or person.id], list(digests(database, person))
        who = erased.Traits(ids, [name for name in names if name], files, bool(external_id))
        erased.remember(database, who)
    database.execute("DELETE FROM people WHERE id = ?", (person.id,))


def _ways_to_match(database: Database, text: str) -> list[_Test]:
    if not (words := plain(text).split()):
        return []
    groups = terms.rules(database).groups
    ways = [_in_group(name) for name in groups if name.casefold() == text.casefold()]
    in_name = " AND ".join([f"coalesce(plain_name, folded_name) {_LIKE}"] * len(words))
    ways.append((in_name, [f"%{_escaped(word)}%" for word in words]))
    ways.append((f"external_id {_LIKE}", [f"{_escaped(text)}%"]))
    if re.fullmatch("[0-9a-fA-F]{4,}", text):
        ways.append(("id LIKE ?", [f"{text}%"]))
    if re.fullmatch("[0-9:]+", text):
        # With or without its facility. No other field has digits alone after a colon or a quote.
        end = f'{text.lstrip("0")}"'
        ways.append(("terms GLOB ? AND terms GLOB ?", [f"*{end}*", f'*"card":*[":]{end}*']))
    return ways


def _in_group(name: str) -> _Test:
    """A group's name holds no comma, so this finds it in the JSON list without parsing that."""
    literal = re.sub(r"[*?\[]", r"[\g<0>]", json.dumps(name, ensure_ascii=False))
    return "terms GLOB ?", [f"*[[,]{literal}[],]*"]


def _escaped(text: str) -> str:
    return re.sub(r"[%_\\]", r"\\\g<0>", text)


def _select(
    database: Database, rest: str, values: Sequence[object] | Mapping[str, object]
) -> list[Listing]:
    return [
        Listing(own_id, name, photos, added, _parse(stored), external_id, bool(fleet), by)
        for own_id, name, photos, added, stored, external_id, fleet, by in database.execute(
            f"{_LISTING} {rest}", values
        )
    ]


def _spellings(name: str) -> tuple[str, str, str | None]:
    folded, bare = name.casefold(), plain(name)
    return name, folded, None if bare == folded else bare
