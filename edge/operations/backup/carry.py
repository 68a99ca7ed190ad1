"""What a restore must not undo: erasures, suspensions, the log, and a lockdown."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from edge.config import Config
from edge.operations import latches
from edge.operations.people import erase, forget_faces
from edge.operations.rules import change_terms
from edge.store import erased, people, templates
from edge.store.database import Database, transaction
from edge.values import Person


@dataclass
class Carried:
    erased: int = 0
    photos: int = 0
    events: int = 0
    suspended: list[Person] = field(default_factory=list)
    dropped: list[Person] = field(default_factory=list)
    """Enrolled since the backup, and so not in it."""
    unread: list[str] = field(default_factory=list)
    """What the old database was too damaged to give."""


def carry_over(database: Database, config: Config, old_file: Path) -> Carried:
    """From the database that is being replaced, into the backup's."""
    carried = Carried()
    with closing(sqlite3.connect(old_file)) as old:
        database.execute("ATTACH ? AS old", (str(old_file),))
        with _if_readable(database, carried, "events"):
            carried.events = _copy_events(database)
        with _if_readable(database, carried, "erasures"):
            carried.erased = _erase_again(database, config, old)
            carried.photos = _remove_photos_again(database)
        with _if_readable(database, carried, "suspensions"):
            carried.suspended = _suspend_again(database, config)
        with _if_readable(database, carried, "list of people"):
            carried.dropped = _enrolled_since(database)
        with _if_readable(database, carried, "latches"):
            for latch in latches.in_force(old):
                latches.switch(database, config, latch, on=True)
        database.execute("DETACH old")
    return carried


def is_damage(error: BaseException | None) -> bool:
    """Its subclasses are other troubles, such as a full disk or a file's owner."""
    return type(error) is sqlite3.DatabaseError


@contextmanager
def _if_readable(database: Database, carried: Carried, what: str) -> Iterator[None]:
    try:
        with transaction(database):
            yield
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        carried.unread.append(what)


def _copy_events(database: Database) -> int:
    return database.execute(
        """
        INSERT INTO main.events (id, time, type, person_id, details, unsent)
        SELECT id, time, type, (SELECT id FROM main.people WHERE id = person_id), details, unsent
        FROM old.events WHERE id IN (
            -- Most are in both under one number, which is quick to see.
            SELECT id FROM old.events AS theirs
            WHERE id IS NOT (SELECT id FROM main.events WHERE number = theirs.number)
            EXCEPT SELECT id FROM main.events
        ) ORDER BY number
        """
    ).rowcount


def _erase_again(database: Database, config: Config, old: Database) -> int:
    missing = "SELECT id, name FROM main.people WHERE id NOT IN (SELECT id FROM old.people)"
    gone = [
        Person(own_id, name)
        for own_id, name in database.execute(missing).fetchall()
        if erased.includes(old, erased.Traits([own_id], [], [], has_external_id=False))
    ]
    # Marks mean something only under their own key. The old one serves if the backup has none.
    database.execute(
        "UPDATE main.erased_key SET key = (SELECT key FROM old.erased_key) "
        "WHERE NOT EXISTS (SELECT 1 FROM main.erased)"
    )
    database.execute(
        "INSERT OR IGNORE INTO main.erased SELECT mark FROM old.erased "
        "WHERE (SELECT key FROM main.erased_key) = (SELECT key FROM old.erased_key)"
    )
    for person in gone:
        erase(database, config, person, "erased since the backup")
    return len(gone)


def _suspend_again(database: Database, config: Config) -> list[Person]:
    """Returns those whom the backup would have let in."""
    rows = database.execute(
        """
        SELECT id, ours.name, theirs.suspended_by, json_extract(ours.terms, '$.suspended')
        FROM main.people AS ours JOIN old.people AS theirs USING (id)
        WHERE json_extract(theirs.terms, '$.suspended') ORDER BY ours.folded_name
        """
    ).fetchall()
    for own_id, name, how, _ in rows:
        change_terms(database, config, person := Person(own_id, name), {"suspended": True})
        people.set_suspended_by(database, person, how)
    return [Person(own_id, name) for own_id, name, _, already in rows if not already]


def _enrolled_since(database: Database) -> list[Person]:
    """A fleet sends its own people again."""
    rows = database.execute(
        "SELECT id, name FROM old.people WHERE NOT from_fleet "
        "AND id NOT IN (SELECT id FROM main.people) ORDER BY folded_name"
    )
    return [Person(*row) for row in rows]


def _remove_photos_again(database: Database) -> int:
    """A template's number is never used twice, so one that the old store has passed was removed."""
    removed = database.execute(
        """
        SELECT templates.id, person_id, name FROM main.templates
        JOIN old.people ON people.id = person_id
        WHERE NOT from_fleet AND templates.id NOT IN (SELECT id FROM old.templates)
        AND templates.id <= (SELECT seq FROM old.sqlite_sequence WHERE name = 'templates')
        """
    ).fetchall()
    for number, owner, name in removed:
        templates.remove(database, number)
        forget_faces(database, Person(owner, name))
    return len(removed)
