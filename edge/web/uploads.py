"""Files on their way to a job. They come one at a time, into a private temporary folder."""

from __future__ import annotations

import shutil
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from edge.errors import InputError

MAX_FILE_BYTES = 40 * 2**20
# Under systemd the temporary folder is in memory, so that no photo reaches the card unsealed.
MAX_BYTES, MAX_FILES, MAX_DEPTH = 300 * 2**20, 10_000, 6
KEPT_S = 120.0

_TOO_MUCH = (
    f"An upload holds at most {MAX_BYTES // 2**20} MB, in {MAX_FILES:,} files. Send it in parts, "
    "or copy it to the terminal and use `nightgate people import`."
)


@dataclass
class _Batch:
    name: str
    folder: TemporaryDirectory[str] = field(
        default_factory=lambda: TemporaryDirectory(prefix="nightgate-upload-")
    )
    size: int = 0
    files: int = 0
    arriving: int = 0
    touched_s: float = field(default_factory=time.monotonic)


class Uploads:
    """Holds one batch. A new one replaces it."""

    def __init__(self) -> None:
        self._batch: _Batch | None = None
        self._changing = threading.RLock()

    def add(self, name: str, number: int, path: str, size: int, content: IO[bytes]) -> None:
        """`number` counts the files of the batch called `name`, from 0."""
        relative = PurePosixPath(path)
        if relative.is_absolute() or ".." in relative.parts or len(relative.parts) > MAX_DEPTH:
            raise InputError(f"{path} lies outside the folder, or too deep in it. Move it.")
        with self._changing:
            if number == 0:
                self.discard()
                self._batch = _Batch(name)
            batch = self._named(name)
            batch.size, batch.files = batch.size + size, batch.files + 1
            batch.arriving += 1
        try:
            if batch.size > MAX_BYTES or batch.files > MAX_FILES:
                raise InputError(_TOO_MUCH)
            _write(Path(batch.folder.name, relative), content, path)
            with self._changing:
                self._named(name)
                batch.arriving, batch.touched_s = batch.arriving - 1, time.monotonic()
        except BaseException:
            # This batch, whether or not another has replaced it meanwhile.
            with self._changing:
                batch.folder.cleanup()
                self._batch = None if self._batch is batch else self._batch
            raise

    def take(self, name: str) -> tuple[Path, ExitStack]:
        """The batch's folder, and what removes it."""
        with self._changing:
            batch, self._batch = self._named(name), None
        cleanup = ExitStack()
        return Path(cleanup.enter_context(batch.folder)), cleanup

    def expire(self) -> None:
        with self._changing:
            batch = self._batch
            if batch and not batch.arriving and time.monotonic() - batch.touched_s > KEPT_S:
                self.discard()

    def discard(self) -> None:
        with self._changing:
            if self._batch:
                self._batch.folder.cleanup()
            self._batch = None

    def _named(self, name: str) -> _Batch:
        if self._batch is None or self._batch.name != name:
            raise InputError("No files arrived, or another upload replaced them. Send them again.")
        return self._batch


def _write(target: Path, content: IO[bytes], label: str) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            shutil.copyfileobj(content, file)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{label} could not be kept: {cause}. Rename it, or send less.") from error
