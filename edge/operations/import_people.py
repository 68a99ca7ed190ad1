"""Enrolling everyone in a folder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from edge.capture.photos import list_photos, name_order
from edge.config import Config
from edge.errors import InputError
from edge.operations.enrol import Enrolment, Register, read_templates
from edge.pipeline import Pipeline
from edge.store.database import open_database, transaction


def import_folder(
    config: Config, pipeline: Pipeline, folder: Path
) -> Iterator[tuple[Path, Enrolment | InputError]]:
    """Each subfolder is a person, under its name. One who is refused does not stop the rest."""
    entries = folder.iterdir() if folder.is_dir() else ()
    found = sorted((p for p in entries if p.is_dir() and p.name[0] != "."), key=name_order)
    if not found:
        raise InputError(
            f"{folder} holds no folders. Give one that holds NAME/*.jpg for each person."
        )
    with open_database(config.terminal.state) as database:
        register = Register(database, config, pipeline)
        for person in found:
            try:
                made = read_templates(pipeline, list_photos(person))
                with transaction(database):
                    done = register.enrol(person.name, made)
            except InputError as error:
                yield person, error
            else:
                yield person, done
