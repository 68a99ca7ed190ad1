"""Putting a backup in a state folder, and letting people in again."""

from __future__ import annotations

import fcntl
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from edge.config import Config
from edge.errors import InputError, StoreError
from edge.files import sync
from edge.operations import clock, latches
from edge.operations.audit import audit
from edge.operations.backup.archive import Label, read_label, unpack
from edge.operations.backup.carry import Carried, carry_over, is_damage
from edge.operations.backup.cipher import Opened
from edge.operations.backup.save import need_room
from edge.operations.fleet.place import is_operator
from edge.store import retention, settings
from edge.store.database import FILE_NAME as DATABASE
from edge.store.database import Database, open_database, transaction
from edge.store.lock import sole_terminal
from edge.store.wipe import RESTORE_STAGE as STAGE
from edge.store.wipe import wipe
from edge.values import Person

# These belong with the database that is replaced. Anything else may be the operator's own.
OUR_FOLDERS = ("bundles", "fleet", "liveness", "reports")


@dataclass(frozen=True)
class Restored:
    label: Label
    people: int
    carried: Carried
    without_photo: list[Person]
    """Every photo that the backup has of them was removed since."""
    removed: list[str] = field(default_factory=list)
    """The folders that the backup lacks."""


def check(source: Path, passphrase: str) -> Label:
    """Reads all of it, and writes nothing."""
    with _checked(source, passphrase) as (stream, _):
        return read_label(stream)


def restore(config: Config, source: Path, passphrase: str, replace: bool = False) -> Restored:
    """Nothing is written until all of the backup has proved whole."""
    state = config.terminal.state
    with _checked(source, passphrase) as (stream, size), sole_terminal(state):
        label = read_label(stream)
        if replace and label.terminal != config.terminal.id and (state / DATABASE).exists():
            raise InputError(
                f"The backup is of the terminal {label.terminal}, and this is "
                f"{config.terminal.id}. Name another backup, or to put it here all the same, set "
                f'[terminal] id = "{label.terminal}". Nothing was changed.'
            )
        is_readable = _look_at_old_store(config, replace)
        drop_unfinished(state)
        need_room(state, size)
        try:
            _extract(stream, state / STAGE)
            with _nobody_opens(state, is_readable):
                done = _prepare(config, label, is_readable)
                done.removed.extend(_left_over(state) if replace else ())
                _swap(state, done.removed)
        finally:
            drop_unfinished(state)
        # Last, so that a restore that a power cut interrupted cannot be accepted.
        with open_database(state) as database:
            settings.write(database, "backup", label.model_dump_json())
    return done


def accept(config: Config) -> Label | None:
    """Lifts the latch. Returns None if there was none."""
    with open_database(config.terminal.state) as database, transaction(database):
        if not latches.switch(database, config, "restored", on=False):
            return None
        if is_operator(config):
            raise InputError(
                "A fleet operator's backup may lack revocations that the broker has. Run "
                "`nightgate fleet sync --force`, which takes them in and accepts the restore."
            )
        if not (stored := settings.read(database, "backup")):
            raise InputError("The restore was interrupted. Run it again, with --replace.")
        return Label.model_validate_json(stored)


def describe_age(config: Config, label: Label) -> str:
    made = f"{label.made.astimezone(config.clock.time_zone):%Y-%m-%d %H:%M}"
    age = clock.utc_now() - label.made
    if age.days < 0:
        return f"dated {made}, of unknown age: this clock is behind that time"
    doubt = "" if label.clock_trusted else ", if its untrusted clock was right"
    return f"dated {made}, {age.days} d {age.seconds // 3600} h old{doubt}"


def drop_unfinished(state: Path) -> None:
    """Call it while holding the folder's lock. Erasure would not reach what a restore left."""
    shutil.rmtree(state / STAGE, ignore_errors=True)


@contextmanager
def _checked(source: Path, passphrase: str) -> Iterator[tuple[Opened, int]]:
    """With the size of all that it holds."""
    with source.open("rb") as file:
        stream = Opened(file, passphrase)
        yield stream, sum(entry.size for entry, _ in unpack(stream))


def _look_at_old_store(config: Config, replace: bool) -> bool:
    """Returns whether there is one that can be read. One in use goes only with `replace`."""
    state = config.terminal.state
    if not (state / DATABASE).exists():
        return False
    try:
        with open_database(state) as database:
            in_use = _holds_anything(database) or is_operator(config)
    except StoreError as error:
        if not is_damage(error.__cause__):
            raise
        if replace:
            return False
        raise InputError(
            f"{error}\nAdd --replace to discard it. Whoever was erased since the backup then "
            "comes back, and must be erased again."
        ) from error
    if in_use and not replace:
        raise InputError(
            f"{state} is in use: it holds people, a commissioning or a fleet's key. Add --replace "
            "to put the backup's in their place. Its erasures, suspensions, events and latches "
            "are kept."
        )
    return True


def _holds_anything(database: Database) -> bool:
    try:
        any_row = "SELECT 1 FROM people UNION ALL SELECT 1 FROM commissions"
        return database.execute(any_row).fetchone() is not None
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        # Its other tables may still be worth carrying over.
        return True


def _extract(stream: Opened, stage: Path) -> None:
    for entry, pieces in unpack(stream):
        path = stage / entry.path
        for folder in reversed(Path(entry.path).parents):
            (stage / folder).mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        with path.open("wb") as file:
            file.writelines(pieces)
    for path in stage.rglob("*"):
        sync(path)


@contextmanager
def _nobody_opens(state: Path, is_readable: bool) -> Iterator[None]:
    """Opening the database takes this lock. Whoever has it open keeps its log in being."""
    folder = os.open(state, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if is_readable and (state / f"{DATABASE}-wal").exists():
            raise StoreError(f"Another program is using {state}. Close it, and try again.")
        yield
    finally:
        os.close(folder)


def _prepare(config: Config, label: Label, is_readable: bool) -> Restored:
    old = config.terminal.state / DATABASE
    with open_database(old.with_name(STAGE)) as database:
        lost = ["erasures", "suspensions", "events", "latches"]
        carried = Carried(unread=lost if old.exists() else [])
        if is_readable:
            carried = carry_over(database, config, old)
        with transaction(database):
            # It knows nothing of the visits since it was made.
            retention.restart_counts(database)
            settings.write(database, "backup", None)
            audit(database, config, "backup_restored", count=carried.erased)
            latches.switch(database, config, "restored", on=True)
        wipe(database, "Those erased since the backup are")
        (people,) = database.execute("SELECT count(*) FROM people").fetchone()
        bare = "SELECT id, name FROM people WHERE id NOT IN (SELECT person_id FROM templates)"
        return Restored(label, people, carried, [Person(*row) for row in database.execute(bare)])


def _left_over(state: Path) -> list[str]:
    """No backup holds a link, so those stay."""
    lacking = (state / name for name in OUR_FOLDERS if not (state / STAGE / name).exists())
    return [path.name for path in lacking if path.is_dir() and not path.is_symlink()]


def _swap(state: Path, left_over: list[str]) -> None:
    """The database goes first, so that its latch covers a folder that is half old."""
    stage = state / STAGE
    for suffix in ("-wal", "-shm"):
        (state / f"{DATABASE}{suffix}").unlink(missing_ok=True)
    sync(state)
    (stage / DATABASE).replace(state / DATABASE)
    sync(state)
    for path in list(stage.iterdir()):
        if os.path.lexists(state / path.name) and (path.is_dir() or (state / path.name).is_dir()):
            (state / path.name).rename(stage / f".old-{path.name}")
        path.replace(state / path.name)
    for name in left_over:
        (state / name).rename(stage / f".old-{name}")
    sync(state)
