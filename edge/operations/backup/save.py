"""Making a backup, while the terminal runs."""

from __future__ import annotations

import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO

from edge.config import Config
from edge.errors import InputError, StoreError
from edge.files import SCRATCH_PREFIX, sync
from edge.operations import clock
from edge.operations.audit import audit
from edge.operations.backup.archive import Label, belongs, pack
from edge.operations.backup.cipher import seal
from edge.store.database import FILE_NAME as DATABASE
from edge.store.database import Database, open_database, transaction
from edge.store.vault import Vault

log = logging.getLogger(__name__)

MIN_PASSPHRASE = 12
# Left for the running terminal's log.
SPARE_BYTES = 20 * 2**20


def place_for(config: Config, typed: Path, overwrite: bool = False) -> Path:
    """The file to write. In a folder, it is named by the terminal and the time."""
    state = config.terminal.state
    if not (state / DATABASE).exists():
        raise InputError(f"{state} holds nothing to back up. Check --config or NIGHTGATE_STATE.")
    name = f"nightgate-{config.terminal.id}-{clock.local_now(config):%Y%m%d-%H%M%S}.backup"
    target = typed / name if typed.is_dir() else typed
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Is the disk mounted?")
    if state.resolve() in target.resolve().parents:
        raise InputError("A backup in the state folder is lost with it. Name another place.")
    if target.exists() and not (overwrite and target.is_file()):
        raise InputError(f"{target} exists. Name a new file or a folder, or add --overwrite.")
    return target


def back_up(config: Config, target: Path, passphrase: str) -> None:
    """The file appears whole or not at all."""
    if len(passphrase) < MIN_PASSPHRASE:
        raise InputError(
            f"The passphrase guards every face and key, and needs {MIN_PASSPHRASE} characters or "
            "more. Five random words make a good one."
        )
    state = config.terminal.state
    with open_database(state) as database:
        # Raises if the key is lost, without which the backup would be of no use.
        Vault(state, database)
        label = Label(
            made=clock.utc_now(),
            clock_trusted=clock.trusted_by(database, config) is not None,
            terminal=config.terminal.id,
            release=version("nightgate"),
        )
        with _copy_of(database, state) as copy:
            _write(target, seal(pack(label, _files(state, copy)), passphrase))
        with transaction(database):
            audit(database, config, "backup_made")


def need_room(folder: Path, size: int) -> None:
    if (lack := size + SPARE_BYTES - shutil.disk_usage(folder).free) > 0:
        raise StoreError(f"The disk of {folder} needs {lack // 2**20 + 1:,} MB more. Free some.")


@contextmanager
def _copy_of(database: Database, state: Path) -> Iterator[IO[bytes]]:
    """One moment of the database, in a file with no name: a crash leaves no copy behind."""
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    need_room(state, database.execute(size).fetchone()[0])
    handle, name = tempfile.mkstemp(dir=state, prefix=SCRATCH_PREFIX)
    with (
        os.fdopen(handle, "rb") as file,
        closing(sqlite3.connect(name)) as writer,
        # Any other reader would look for a write-ahead log by the file's name.
        closing(sqlite3.connect(f"{Path(name).as_uri()}?immutable=1", uri=True)) as reader,
    ):
        writer.execute("PRAGMA journal_mode = OFF")
        Path(name).unlink()
        database.backup(writer)
        if (problem := reader.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise StoreError(f"The database is damaged ({problem}). Restore an earlier backup.")
        yield file


def _files(state: Path, database: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    yield DATABASE, database
    others = [path for path in state.iterdir() if belongs(path.name) and path.name != DATABASE]
    for path in _walk(others):
        # A file may go meanwhile, as an old bundle's do.
        with suppress(FileNotFoundError), path.open("rb") as file:
            yield path.relative_to(state).as_posix(), file


def _walk(paths: Iterable[Path]) -> Iterator[Path]:
    for path in sorted(each for each in paths if not each.name.startswith(SCRATCH_PREFIX)):
        if path.is_symlink():
            log.warning("%s is a link, and is left out. Copy what it points to yourself.", path)
        elif path.is_dir():
            yield from _walk(path.iterdir())
        elif path.is_file():
            yield path


def _write(target: Path, pieces: Iterable[bytes]) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=SCRATCH_PREFIX) as scratch:
            partial = Path(scratch, target.name)
            with partial.open("wb") as file:
                file.writelines(pieces)
            sync(partial)
            partial.replace(target)
        sync(target.parent)
    except OSError as error:
        raise StoreError(
            f"Cannot make the backup {target}: {error}. Check the disk's space and the owners."
        ) from error
