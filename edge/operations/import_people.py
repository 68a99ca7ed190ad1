"""Enrolling everyone in a folder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from edge.capture.photos import SUFFIXES, list_photos, name_order
from edge.config import Config
from edge.errors import InputError
from edge.operations.enrol import Enrolment, Register, read_templates
from edge.pipeline import Pipeline
from edge.store.database import open_database, transaction
from edge.values import Band

_LAYOUT = "Put each person's photos straight in FOLDER/NAME/, and name that FOLDER."


def import_folder(
    config: Config, pipeline: Pipeline, folder: Path, band: Band | None = None
) -> Iterator[tuple[Path, Enrolment | InputError]]:
    """Each subfolder is a person, under its name. One who is refused does not stop the rest."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. {_LAYOUT}")
    found = _subfolders(folder)
    if not found:
        raise InputError(f"{folder} holds no folders. {_LAYOUT}")
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            yield path, InputError(f"This photo is in nobody's folder. {_LAYOUT}")
    with open_database(config.terminal.state) as database:
        register = Register(database, config, pipeline)
        for person in found:
            try:
                if inner := _subfolders(person):
                    raise InputError(f"It holds another folder, {inner[0].name}. {_LAYOUT}")
                made = read_templates(pipeline, list_photos(person), band)
                with transaction(database):
                    done = register.enrol(person.name, made)
            except InputError as error:
                yield person, error
            else:
                yield person, done


def _subfolders(folder: Path) -> list[Path]:
    """Less those that macOS and Windows leave behind."""
    found = (path for path in folder.glob("[!.$]*") if path.is_dir() and path.name != "__MACOSX")
    return sorted(found, key=name_order)
