"""Taking back one of a person's photos."""

from __future__ import annotations

from pathlib import Path

from edge.capture.photos import read_photo
from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.people import find_one, forget_faces
from edge.pipeline import Pipeline
from edge.store import templates
from edge.store.database import open_database, transaction, wipe_deleted
from edge.store.vault import Vault
from edge.values import Floats, Image, Person
from edge.vision.align import tight_crop
from edge.vision.light import as_grey
from edge.vision.portrait import only_face

# One photo stays above this, though another detector aligned it or it was saved again.
SAME_PHOTO = 0.88
# Copies of it score within this of the best. The next frames of a video may too.
COPIES_WITHIN = 0.02


def remove_photo(
    config: Config, pipeline: Pipeline, id_or_name: str, photo: Path
) -> tuple[Person, int]:
    """Erases every template of this photo, and the person's pairs, which it may have let in."""
    # With no check of its quality: a poor photo is the likeliest to need removing.
    image, found = only_face(read_photo(photo), pipeline.detector, str(photo))

    def embed(crop: Image) -> Floats:
        return pipeline.embedder.probe({"vis": as_grey(crop)})["vis"]

    face = embed(tight_crop(image, found.landmarks))
    with open_database(config.terminal.state) as database:
        with transaction(database):
            person = find_one(database, config, id_or_name)
            crops = templates.crops_of(database, Vault(config.terminal.state, database), person)
            likeness = {number: float(embed(crop) @ face) for number, crop in crops.items()}
            least = max(SAME_PHOTO, max(likeness.values()) - COPIES_WITHIN)
            copies = [number for number in crops if likeness[number] >= least]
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
    return person, len(copies)
