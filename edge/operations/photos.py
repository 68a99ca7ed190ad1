"""Seeing a person's photos, and taking one back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from edge.capture.photos import read_photo
from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.people import find_one, forget_faces
from edge.pipeline import Pipeline
from edge.store import people, templates
from edge.store.database import Database, open_database, snapshot, transaction
from edge.store.vault import Vault
from edge.store.wipe import wipe
from edge.values import Band, Floats, Image, Person
from edge.vision.align import tight_crop
from edge.vision.light import as_grey
from edge.vision.portrait import only_face

# One photo stays above this, though another detector aligned it or it was saved again.
SAME_PHOTO = 0.88
# Copies of it score within this of the best. The next frames of a video may too.
COPIES_WITHIN = 0.02


@dataclass(frozen=True)
class Photo:
    number: int
    """Never used again, so a stale page cannot remove another photo."""
    band: Band
    crop: Image = field(repr=False)


def photos_of(config: Config, id_or_name: str) -> list[Photo]:
    """Oldest first."""
    with open_database(config.terminal.state) as database, snapshot(database):
        person = find_one(database, config, id_or_name)
        crops = templates.crops_of(database, Vault(config.terminal.state, database), person)
        bands = people.photo_bands(database, person)
    return [Photo(number, band, crops[number]) for number, band in bands.items()]


def remove_numbered_photo(
    config: Config, id_or_name: str, number: int, pause: Callable[[], None] = lambda: None
) -> Person:
    """`pause` is called between the steps of wiping the file."""
    with open_database(config.terminal.state) as database:
        with transaction(database):
            person = find_one(database, config, id_or_name)
            if number not in (own := people.photo_bands(database, person)):
                numbers = ", ".join(map(str, own))
                raise InputError(f"{person.name} has no photo {number}. Theirs are: {numbers}.")
            _erase(database, config, person, [number], f"Photo {number}")
        wipe(database, "The photo is", pause)
    return person


def remove_photo(
    config: Config, pipeline: Pipeline, id_or_name: str, photo: Path
) -> tuple[Person, int]:
    """Erases every template that was made from this file, and counts them."""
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
            _erase(database, config, person, copies, str(photo))
        wipe(database, "The photo is")
    return person, len(copies)


def _erase(
    database: Database, config: Config, person: Person, numbers: list[int], label: str
) -> None:
    """With the person's pairs, which these photos may have let in."""
    if len(numbers) == len(people.photo_bands(database, person)):
        raise InputError(
            f"{label} is {person.name}'s only photo. Add another first, or erase the person."
        )
    for number in numbers:
        templates.remove(database, number)
    forget_faces(database, person)
    audit(database, config, "photo_removed", person)
