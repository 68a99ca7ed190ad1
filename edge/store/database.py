"""Opening the state folder's database, and bringing its schema up to date."""

from __future__ import annotations

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path

from edge.errors import StoreError
from edge.store.lock import why_unwritable
from edge.store.unwritable import ReadOnly

FILE_NAME, KEY_NAME = "nightgate.db", "secret.key"
RESTORE = "Put a backup in its place with `nightgate restore FILE --replace`"
SCHEMA = Path(__file__).with_name("schema")
BUSY_TIMEOUT_S = 10.0

# FULL, so that a power cut cannot undo a removal.
_PRAGMAS = (
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
)

Database = sqlite3.Connection


@contextmanager
def open_database(state: Path) -> Iterator[Database]:
    """A connection for this thread. SQLite's errors leave the block as `StoreError`."""
    path = state / FILE_NAME
    try:
        with closing(_connect(path)) as database:
            yield database
    except sqlite3.Error as error:
        # Its subclasses are other troubles than damage.
        fix = f"It is damaged. {RESTORE}"
        if type(error) is not sqlite3.DatabaseError:
            fix = "Check that the disk has room and is not read-only, and the file's owner"
        raise StoreError(f"Cannot use {path}: {error}. {fix}.") from error


@contextmanager
def transaction(database: Database) -> Iterator[None]:
    """All or nothing, and no other writer meanwhile."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


@contextmanager
def snapshot(database: Database) -> Iterator[None]:
    """Every read sees one moment, and writers carry on. Keep it short: erasure waits for it."""
    database.execute("BEGIN")
    with database:
        yield


def revision(database: Database) -> int:
    """Changes whenever people, commissions or calibrations do."""
    return int(database.execute("SELECT number FROM revision").fetchone()[0])


def site_revision(database: Database) -> int:
    """Changes whenever commissions or calibrations do."""
    return int(database.execute("SELECT site FROM revision").fetchone()[0])


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


def _connect(path: Path) -> Database:
    with _sole_opener(path):
        if os.access(path.parent, os.W_OK) and path not in ReadOnly.still_open.copy().values():
            try:
                database = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level=None)
                return _made_ready(database, path, _PRAGMAS)
            except sqlite3.OperationalError:
                if not why_unwritable(path.parent):
                    raise
        return _made_ready(ReadOnly(path), path)


def _made_ready(database: Database, path: Path, pragmas: str = "") -> Database:
    try:
        database.executescript(pragmas)
        _migrate(database, path)
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def _sole_opener(path: Path) -> Iterator[None]:
    """Makes the folder and file private, and keeps two first runs from both making the schema."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # In this order, since a first run makes the key after the database.
        if path.with_name(KEY_NAME).exists() and not (path.exists() and path.stat().st_size):
            raise StoreError(
                f"{path} is lost or empty, though its key is there. {RESTORE}, or start again in "
                "an empty state folder."
            )
        # Closing any handle on an open database would drop this process's SQLite locks.
        if not path.exists():
            path.touch(mode=0o600)
        folder = os.open(path.parent, os.O_RDONLY)
    except OSError as error:
        raise StoreError(
            f"Cannot use {path.parent} as the state folder: {error.strerror}. "
            "Run as its owner, or name another folder in NIGHTGATE_STATE."
        ) from error
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _migrate(database: Database, path: Path) -> None:
    scripts = sorted(SCHEMA.glob("*.sql"))
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > len(scripts):
        raise StoreError(f"{path} was written by a newer Nightgate. Upgrade this one to open it.")
    for number, script in enumerate(scripts[version:], version + 1):
        steps = script.read_text(encoding="utf-8")
        database.executescript(f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {number}; COMMIT;")
