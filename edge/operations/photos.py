"""Taking back one of a person's photos."""

from __future__ import annotations

from pathlib import Path

import cv2

from edge.capture.photos import read_photo
from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.people import find_one
from edge.pipeline import Pipeline
from edge.store import pairs, templates
from edge.store.database import open_database, transaction, wipe_deleted
from edge.store.vault import Vault
from edge.values import Person
from edge.vision.light import as_grey
from edge.vision.portrait import portrait_crop

# In decibels. A photo that was saved again stays above this, and another photo far below.
SAME_PICTURE_PSNR = 28


def remove_photo(config: Config, pipeline: Pipeline, id_or_name: str, photo: Path) -> Person:
    """Erases the template that this file made, and the person's pairs, which it may have let in."""
    face = as_grey(portrait_crop(read_photo(photo), pipeline.detector, str(photo)))
    with open_database(config.terminal.state) as database:
        with transaction(database):
            person = find_one(database, config, id_or_name)
            crops = templates.crops_of(database, Vault(config.terminal.state, database), person)
            likeness = {number: cv2.PSNR(as_grey(crop), face) for number, crop in crops.items()}
            if max(likeness.values()) < SAME_PICTURE_PSNR:
                raise InputError(
                    f"{photo} is not one of {person.name}'s photos. Name the file that was "
                    "enrolled, or leave out --photo to erase the person."
                )
            if len(crops) == 1:
                raise InputError(
                    f"{photo} is {person.name}'s only photo. Leave out --photo to erase the person."
                )
            templates.remove(database, max(likeness, key=likeness.__getitem__))
            pairs.remove_of(database, person)
            audit(database, config, "photo_removed", person)
        wipe_deleted(database, "The photo is")
    return person
