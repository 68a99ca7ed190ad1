"""Taking back one of a person's photos."""

from __future__ import annotations

from pathlib import Path

import cv2

from edge.capture.photos import read_photo
from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.people import find_one, forget_faces
from edge.pipeline import Pipeline
from edge.store import templates
from edge.store.database import open_database, transaction, wipe_deleted
from edge.store.vault import Vault
from edge.values import Person
from edge.vision.align import tight_crop
from edge.vision.light import as_grey
from edge.vision.portrait import only_face

# In decibels. A photo that was saved again stays above this, and another photo far below.
SAME_PICTURE = 28


def remove_photo(config: Config, pipeline: Pipeline, id_or_name: str, photo: Path) -> Person:
    """Erases every template of this photo, and the person's pairs, which it may have let in."""
    # With no check of its quality: a poor photo is the likeliest to need removing.
    image, found = only_face(read_photo(photo), pipeline.detector, str(photo))
    face = as_grey(tight_crop(image, found.landmarks))
    with open_database(config.terminal.state) as database:
        with transaction(database):
            person = find_one(database, config, id_or_name)
            crops = templates.crops_of(database, Vault(config.terminal.state, database), person)
            copies = [
                n for n, crop in crops.items() if cv2.PSNR(as_grey(crop), face) >= SAME_PICTURE
            ]
            if not copies:
                raise InputError(
                    f"{photo} is not one of {person.name}'s photos. Name the file that was "
                    "enrolled, or leave out --photo to erase the person."
                )
            if len(copies) == len(crops):
                raise InputError(
                    f"{photo} is {person.name}'s only photo. Leave out --photo to erase the person."
                )
            for number in copies:
                templates.remove(database, number)
            forget_faces(database, person)
            audit(database, config, "photo_removed", person)
        wipe_deleted(database, "The photo is")
    return person
