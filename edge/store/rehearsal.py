"""A copy of the store in memory, on which a change can be tried."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from edge.store.database import Database, snapshot

# Large, and no enrolment is decided by them. They start empty, and stay so.
_LEFT_OUT = ("events", "crops", "pairs", "samples", "likenesses")


@contextmanager
def rehearsal(database: Database) -> Iterator[Database]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        with snapshot(database):
            # Tables first, so that no trigger fires as they are filled.
            for kind, name, sql in database.execute(
                "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' "
                "ORDER BY type != 'table'"
            ).fetchall():
                copy.execute(sql)
                if name in _LEFT_OUT:
                    copy.execute(
                        f"CREATE TRIGGER no_{name} BEFORE INSERT ON {name} "
                        "BEGIN SELECT RAISE(IGNORE); END"
                    )
                elif kind == "table":
                    _fill(copy, database, name)
        yield copy


def _fill(copy: Database, database: Database, table: str) -> None:
    # This leaves out generated columns, which cannot be written.
    columns = [f'"{row[1]}"' for row in database.execute(f"PRAGMA table_info({table})")]
    rows = database.execute(f"SELECT {', '.join(columns)} FROM {table}")
    copy.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
