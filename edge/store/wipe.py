"""Clearing the database's files of all that was deleted.

`secure_delete` zeroes a deleted row. But whenever SQLite has moved the row within its page, it has
left the old copy in the page's free middle, and only VACUUM clears that. VACUUM would shut out
every writer for minutes, so those gaps are zeroed here, in the file. No reader looks at them:
https://www.sqlite.org/fileformat2.html#b_tree_pages
"""

from __future__ import annotations

import os
import shutil
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from edge.errors import StoreError
from edge.files import SCRATCH_PREFIX
from edge.store.database import BUSY_TIMEOUT_S, Database, transaction
from edge.store.lock import sole_terminal

RESTORE_STAGE = f"{SCRATCH_PREFIX}restore"
PAGES_READ, PAGES_WRITTEN = 512, 512
# A checkpoint shuts out writers for as long as it waits for readers.
CHECKPOINT_WAIT_MS = 50
PATIENCE_S = 20.0
# By a b-tree page's first byte. Any other page starts with a page number, and that with 0 or 1
# while there are no more pages than this. The exception is auto_vacuum's pointer maps.
HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
MAX_PAGES = 2**25 - 1


def wipe(database: Database, what_is: str, pause: Callable[[], None] = lambda: None) -> None:
    """Call it outside a transaction. It reads the whole file, and writes in short steps."""
    (erased,) = database.execute("SELECT erased FROM wipes").fetchone()
    file = _File(database, what_is)
    _drop_killed_restore(file.path.parent)
    if database.execute("PRAGMA auto_vacuum").fetchone()[0]:
        database.execute("VACUUM")
        file.when_settled([])
    else:
        _zero_gaps(file, pause)
    database.execute("UPDATE wipes SET wiped = max(wiped, ?)", (erased,))


def _drop_killed_restore(state: Path) -> None:
    """It is a whole database, with its key. Whoever holds the folder's lock drops it themselves."""
    if (state / RESTORE_STAGE).exists():
        with suppress(StoreError), sole_terminal(state):
            shutil.rmtree(state / RESTORE_STAGE)


def _zero_gaps(file: _File, pause: Callable[[], None]) -> None:
    file.when_settled([])
    soiled: list[int] = []
    for first in range(1, file.pages(), PAGES_READ):
        soiled += {offset // file.page_size for offset, _ in file.gaps(first, PAGES_READ)}
        if len(soiled) >= PAGES_WRITTEN:
            file.when_settled(soiled)
            soiled = []
        pause()
    file.when_settled(soiled)


def is_owed(database: Database) -> bool:
    """Whether a person or a photo was erased, and no wipe has finished since."""
    return bool(database.execute("SELECT erased > wiped FROM wipes").fetchone()[0])


class _File:
    def __init__(self, database: Database, what_is: str) -> None:
        self._database, self._what_is = database, what_is
        self.path = path = Path(database.execute("PRAGMA database_list").fetchone()[2])
        self._log, self._handle = Path(f"{path}-wal"), _kept_open(path, path.stat().st_ino)
        self.page_size = int(database.execute("PRAGMA page_size").fetchone()[0])

    def pages(self) -> int:
        if (count := os.fstat(self._handle).st_size // self.page_size) > MAX_PAGES:
            raise StoreError(f"{self._what_is} removed, but the database is too large to wipe.")
        return count

    def gaps(self, first: int, count: int) -> Iterator[tuple[int, int]]:
        """The offset and length of each gap that holds anything. Pages count from 0."""
        size = self.page_size
        data, zeros = os.pread(self._handle, count * size, first * size), bytes(size)
        for page in range(0, len(data) - size + 1, size):
            if header := HEADER_BYTES.get(data[page]):
                cells, content = struct.unpack_from(">HH", data, page + 3)
                start, end = header + 2 * cells, content or 65536
                if end <= size and not zeros.startswith(data[page + start : page + end]):
                    yield first * size + page + start, end - start

    def when_settled(self, pages: list[int]) -> None:
        """Empties the write-ahead log, and zeroes these pages' gaps while it stays empty."""
        give_up_s = time.monotonic() + PATIENCE_S
        while not (self._checkpoint() and self._zero(pages)):
            if time.monotonic() > give_up_s:
                raise StoreError(
                    f"{self._what_is} removed, but another program is using the database, so "
                    "traces remain in its files. Close it, and run `nightgate privacy purge`."
                )
            time.sleep(2 * CHECKPOINT_WAIT_MS / 1000)

    def _checkpoint(self) -> bool:
        self._database.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
        try:
            return not self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            self._database.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000:.0f}")

    def _zero(self, pages: list[int]) -> bool:
        if not pages:
            return True
        with transaction(self._database):
            # Only a checkpoint writes to the file. With the log empty, and the lock that keeps
            # it so, a page cannot change between being read again here and being written.
            if self._log.stat().st_size:
                return False
            for page in pages:
                for offset, length in self.gaps(page, 1):
                    os.pwrite(self._handle, bytes(length), offset)
            # A cached page would carry its old gap back. A commit empties the others' caches.
            self._database.execute("PRAGMA shrink_memory")
            self._database.execute("UPDATE wipes SET steps = steps + 1")
        os.fsync(self._handle)
        return True


@cache
def _kept_open(path: Path, _inode: int) -> int:
    """Never closed: closing any handle on a database drops this process's SQLite locks."""
    return os.open(path, os.O_RDWR)
