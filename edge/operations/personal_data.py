"""All that the store holds of one person, for them to take away."""

from __future__ import annotations

import io
import zipfile
from typing import IO

import cv2
from pydantic_core import to_json

from edge.config import Config
from edge.operations.audit import audit
from edge.operations.history import Search, csv_lines, read_events
from edge.operations.people import find_one
from edge.store import personal
from edge.store.database import open_database, snapshot, transaction
from edge.store.vault import Vault
from edge.values import Person


def export_person(config: Config, id_or_name: str, target: IO[bytes]) -> Person:
    """Writes a ZIP file, which is not encrypted. `target` need not seek. This is logged."""
    state = config.terminal.state
    with open_database(state) as database:
        with snapshot(database):
            person, vault = find_one(database, config, id_or_name), Vault(state, database)
            record = personal.record(database, vault, person)
            pictures = personal.pictures(database, vault, person)
        with transaction(database):
            audit(database, config, "person_exported", person)
    events = read_events(config, wanted=Search(person=person.id))
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("person.json", to_json(record, indent=2))
        for name, picture in pictures.items():
            archive.writestr(f"{name}.png", cv2.imencode(".png", picture)[1].tobytes())
        with io.TextIOWrapper(archive.open("events.csv", "w"), "utf-8", newline="") as text:
            text.writelines(csv_lines(config, events))
    return person
