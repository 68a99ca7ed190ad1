"""What a backup holds: a label, then each file's name, size and bytes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import IO, Annotated, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError

from edge.errors import InputError
from edge.operations.backup.cipher import CHUNK, Opened, damaged
from edge.store.database import FILE_NAME as DATABASE

MAX_FILES, MAX_DEPTH = 10_000, 16
MAX_NAME_BYTES, MAX_PATH_BYTES = 255, 1024
MAX_RECORD_BYTES = 8192

Record = TypeVar("Record", bound=BaseModel)


def belongs(top_name: str) -> bool:
    """Whether a backup takes this entry of the state folder. Hidden ones are caches and scratch."""
    of_this_run = top_name.startswith(f"{DATABASE}-") or top_name.endswith((".lock", ".sock"))
    return not (of_this_run or top_name.startswith(".") or top_name == "lost+found")


def _inside_the_folder(path: str) -> str:
    parts = path.split("/")
    plain = all(each.strip(".") and len(each.encode()) <= MAX_NAME_BYTES for each in parts)
    fits = len(parts) <= MAX_DEPTH and len(path.encode()) <= MAX_PATH_BYTES
    if not (plain and fits and path.isprintable() and belongs(parts[0])):
        raise ValueError("not a path in a state folder")
    return path


class Label(BaseModel):
    made: AwareDatetime
    clock_trusted: bool
    terminal: str
    release: str


class Entry(BaseModel):
    path: Annotated[str, AfterValidator(_inside_the_folder)]
    size: int = Field(ge=0)


def pack(label: Label, files: Iterable[tuple[str, IO[bytes]]]) -> Iterator[bytes]:
    yield _record(label)
    for number, (path, file) in enumerate(files):
        try:
            entry = Entry(path=path, size=file.seek(0, os.SEEK_END))
        except ValidationError as error:
            raise InputError(f"A backup cannot hold the name {path!r}. Rename it.") from error
        if number == MAX_FILES:
            raise InputError(f"A backup holds {MAX_FILES:,} files. Clear out the state folder.")
        yield _record(entry)
        file.seek(0)
        for size in _steps(entry.size):
            if len(piece := file.read(size)) < size:
                raise InputError(f"{path} shrank while it was being read. Try again.")
            yield piece


def read_label(stream: Opened) -> Label:
    stream.rewind()
    if not (label := _next_record(stream, Label)):
        raise damaged("it is empty")
    return label


def unpack(stream: Opened) -> Iterator[tuple[Entry, Iterator[bytes]]]:
    """Each file with its bytes. Only when this ends is the backup known to be whole."""
    read_label(stream)
    files, folders = set[str](), set[str]()
    while entry := _next_record(stream, Entry):
        above = set(map(str, PurePosixPath(entry.path).parents))
        if entry.path in files or entry.path in folders or above & files:
            raise damaged(f"it holds {entry.path} twice")
        if len(files) == MAX_FILES:
            raise damaged(f"it holds over {MAX_FILES:,} files")
        files.add(entry.path)
        folders |= above
        pieces = (_exactly(stream, size) for size in _steps(entry.size))
        yield entry, pieces
        for _ in pieces:
            pass
    if DATABASE not in files:
        raise damaged("it holds no database")


def _record(record: BaseModel) -> bytes:
    text = record.model_dump_json().encode()
    return len(text).to_bytes(4, "big") + text


def _next_record(stream: Opened, kind: type[Record]) -> Record | None:
    if not (first := stream.read(1)):
        return None
    if (size := int.from_bytes(first + _exactly(stream, 3), "big")) > MAX_RECORD_BYTES:
        raise damaged("its list of files is unreadable")
    try:
        return kind.model_validate_json(_exactly(stream, size))
    except ValidationError as error:
        raise damaged("its list of files is unreadable, or leaves the state folder") from error


def _exactly(stream: Opened, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise damaged("it ends in the middle of a file")
    return data


def _steps(size: int) -> Iterator[int]:
    return (min(CHUNK, size - done) for done in range(0, size, CHUNK))
