"""The bundles that are installed in a state folder. One file names the one in use and the last."""

from __future__ import annotations

from pathlib import Path

from edge.config import Config
from edge.errors import StoreError

FOLDER, CHOICE = "bundles", "choice"
SHIPPED_NAME = "shipped"


def read_choice(state: Path) -> list[str]:
    """The bundle in use, then the one that a rollback returns to, if there is one."""
    path = state / FOLDER / CHOICE
    try:
        return path.read_text(encoding="ascii").split() or [SHIPPED_NAME]
    except (FileNotFoundError, NotADirectoryError):
        return [SHIPPED_NAME]
    except (OSError, ValueError) as error:
        raise StoreError(
            f"Cannot read {path} ({error}). Run as its owner, or delete it."
        ) from error


def folder_of(state: Path, name: str) -> Path | None:
    """None for the shipped bundle."""
    return None if name == SHIPPED_NAME else state / FOLDER / name


def bundle_in_use(config: Config) -> Path | None:
    state = config.terminal.state
    return config.models.bundle or folder_of(state, read_choice(state)[0])
