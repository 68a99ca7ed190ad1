"""A copy of the state from before an upgrade. While it exists, the upgrade has not succeeded."""

from __future__ import annotations

import logging
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from edge.files import replace_file

from . import release
from .system import System, remove, run

log = logging.getLogger(__name__)

DATABASE = "nightgate.db"


def take(system: System) -> None:
    """Nothing may be using the state."""
    partial = system.snapshot.with_suffix(".partial")
    system.records.mkdir(mode=0o700, exist_ok=True)
    remove(partial)
    partial.mkdir()
    try:
        run("cp", "-a", f"{system.state}/.", partial / "state")
        (partial / "release").write_text(system.release.name if system.release else "")
        os.sync()
        partial.rename(system.snapshot)
    finally:
        remove(partial)


def drop(system: System) -> None:
    """It holds people who may be erased later, so it is never kept."""
    os.sync()
    remove(system.snapshot.rename(system.snapshot.with_suffix(".partial")))


def roll_back(system: System) -> None:
    """Brings back the release and its state. After a power cut it can be run again."""
    with system.holding_the_service():
        _restore(system)


def _restore(system: System) -> None:
    saved, merged = system.snapshot / "state", system.snapshot / "merged"
    if not merged.exists():
        _keep_new_events(system, saved / DATABASE)
        replace_file(merged, b"")
    # The folder itself stays, since it may be a mount point.
    for path in system.state.iterdir():
        remove(path)
    run("cp", "-a", f"{saved}/.", system.state)
    if name := (system.snapshot / "release").read_text():
        release.activate(system, system.programs / name)
    else:
        release.deactivate(system)
    drop(system)


def _keep_new_events(system: System, saved: Path) -> None:
    """The failed release may have opened the door, or seen the housing opened."""
    failed = system.state / DATABASE
    if not (saved.exists() and failed.exists()):
        return
    try:
        _copy_events(failed, saved)
    except sqlite3.Error as error:
        kept = tempfile.mkdtemp(prefix="failed-upgrade-", dir=system.records)
        run("cp", "-a", *system.state.glob(f"{DATABASE}*"), kept)
        log.warning(
            "Events from during the upgrade could not be carried back (%s). The database that "
            "holds them is in %s. Delete it when you have no need of it.",
            error,
            kept,
        )


def _copy_events(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(target)) as database, database:
        database.execute("ATTACH ? AS failed", [str(source)])
        names = database.execute("SELECT name FROM pragma_table_info('events', 'main')")
        columns = ", ".join(f"[{name}]" for (name,) in names)
        database.execute(
            f"INSERT INTO main.events ({columns}) SELECT {columns} FROM failed.events "
            "WHERE number > (SELECT coalesce(max(number), 0) FROM main.events) ORDER BY number"
        )
        database.execute(
            "INSERT OR IGNORE INTO main.settings "
            "SELECT name, value FROM failed.settings WHERE name = 'tamper'"
        )
