"""Reading the database on a disk that takes no writes, where SQLite cannot set up its log.

Such a connection cannot follow a writer. So it fails as soon as there may be one, and its holder
opens the database again.
"""

from __future__ import annotations

import sqlite3
from pathlib import Path
from typing import Any, ClassVar

from edge.store.lock import why_unwritable


class ReadOnly(sqlite3.Connection):
    still_open: ClassVar[dict[ReadOnly, Path]] = {}
    """SQLite shares one index of the log in a process, so beside these no connection can write."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._opened_at = _, log_size = self._now()
        # After a crash the newest changes are in the log, which `immutable` would pass over.
        how = "mode=ro&readonly_shm=1" if log_size else "immutable=1"
        super().__init__(f"{path.absolute().as_uri()}?{how}", isolation_level=None, uri=True)
        self.still_open[self] = path

    def execute(self, *arguments: Any) -> sqlite3.Cursor:
        if self._now() != self._opened_at or not why_unwritable(self._path.parent):
            raise sqlite3.OperationalError("the disk takes writes again, so it is being reopened")
        return super().execute(*arguments)

    def close(self) -> None:
        super().close()
        self.still_open.pop(self, None)

    def _now(self) -> tuple[int, int]:
        log = Path(f"{self._path}-wal")
        try:
            return self._path.stat().st_mtime_ns, log.stat().st_size
        except FileNotFoundError:
            return self._path.stat().st_mtime_ns, 0
