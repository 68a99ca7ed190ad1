"""Looking at a state folder without making, migrating or holding anything."""

from __future__ import annotations

import fcntl
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge.errors import StoreError
from edge.store import lock
from edge.store.database import BUSY_TIMEOUT_S, FILE_NAME, SCHEMA, Database

# An erasure waits for every reader, and must not give up because of this one.
CHECK_S = BUSY_TIMEOUT_S / 2


@contextmanager
def read_database(state: Path) -> Iterator[Database]:
    """One that does not exist yet reads as empty."""
    path = state.absolute() / FILE_NAME
    # Where nobody has it open, a plain reader would leave a log and its index behind.
    how = "mode=ro" if path.with_name(f"{FILE_NAME}-wal").exists() else "immutable=1"
    try:
        opened = sqlite3.connect(f"{path.as_uri()}?{how}", uri=True) if path.exists() else blank()
        with closing(opened) as database:
            _check_version(database, path)
            yield database
    except sqlite3.Error as error:
        raise StoreError(
            f"Cannot read {path}: {error}. Run as its owner; if it is damaged, use "
            "`nightgate restore`."
        ) from error


def blank() -> Database:
    database, scripts = sqlite3.connect(":memory:"), sorted(SCHEMA.glob("*.sql"))
    steps = ";".join(script.read_text(encoding="utf-8") for script in scripts)
    database.executescript(f"{steps}; PRAGMA user_version = {len(scripts)};")
    return database


def is_sound(database: Database) -> bool | None:
    """None if it is too large to be checked in `CHECK_S`."""
    timer = threading.Timer(CHECK_S, database.interrupt)
    timer.start()
    try:
        return database.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except sqlite3.OperationalError as error:
        if str(error) != "interrupted":
            raise
        return None
    finally:
        timer.cancel()


def is_held(state: Path) -> bool:
    """Whether a daemon, a replay or a commissioning has the devices."""
    try:
        with (state / lock.FILE_NAME).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def _check_version(database: Database, path: Path) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if (ahead := version - len(list(SCHEMA.glob("*.sql")))) > 0:
        raise StoreError(f"{path} is a newer Nightgate's. Upgrade this one.")
    if ahead < 0:
        raise StoreError(f"{path} is an older Nightgate's. `nightgate people list` updates it.")
