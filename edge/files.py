"""Writing a folder or a file whole or not at all, even through a power cut."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

SCRATCH_PREFIX = ".unfinished-"


def write_folder(target: Path, files: Mapping[str, bytes], private: bool = False) -> None:
    """`target` must not exist. If `private`, only its owner can read it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=SCRATCH_PREFIX) as scratch:
        folder = Path(scratch, "whole")
        folder.mkdir(0o700 if private else 0o777)
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).touch(0o600 if private else 0o666)
            (folder / name).write_bytes(content)
            sync(folder / name)
        sync(folder)
        folder.rename(target)
    sync(target.parent)


def replace_file(target: Path, content: bytes) -> None:
    partial = target.with_name(SCRATCH_PREFIX + target.name)
    partial.write_bytes(content)
    sync(partial)
    partial.replace(target)
    sync(target.parent)


def sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
