"""Enrolling a person from photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.capture.photos import read_photo
from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.commission.samples import link_samples
from edge.operations.gallery import load_enrolled
from edge.operations.people import clean_name
from edge.pipeline import Pipeline
from edge.store import people, templates
from edge.store.database import open_database, revision, transaction
from edge.store.vault import Vault
from edge.values import Band, Enrolled, Faceprint, Person, Template

MAX_PHOTOS = 100
# Lenient, since the operator says that the photos belong together. It catches mix-ups.
MIX_UP_RATE = 1e-4


@dataclass(frozen=True)
class Enrolment:
    person: Person
    is_new: bool
    added: list[Template]


def enrol_photos(
    config: Config,
    pipeline: Pipeline,
    name: str,
    photos: Sequence[Path],
    band: Band | None = None,
    namesake: bool = False,
) -> Enrolment:
    """Stores all the photos or none, and names every one that is unusable."""
    if not 0 < len(photos) <= MAX_PHOTOS:
        raise InputError(f"Give 1 to {MAX_PHOTOS} photos. A few different ones are enough.")
    made, problems = {}, []
    for path in photos:
        try:
            made[str(path)] = pipeline.template(read_photo(path), str(path), band)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems) + " Nothing was enrolled.")
    return enrol(config, pipeline, name, made, namesake)


def enrol(
    config: Config, pipeline: Pipeline, name: str, made: dict[str, Template], namesake: bool = False
) -> Enrolment:
    """A known name or id gains the photos, unless they are of a `namesake`.

    `made` holds each photo's template under the label by which messages call it.
    """
    name = clean_name(name)
    with open_database(config.terminal.state) as database:
        # Any re-embedding happens here, before other writers are shut out.
        loaded_at = revision(database)
        enrolled = load_enrolled(database, config, pipeline)
        with transaction(database):
            if revision(database) != loaded_at:
                enrolled = load_enrolled(database, config, pipeline)
            named = [] if namesake else people.find(database, name)
            known = _whose(made, named, enrolled, pipeline)
            person = known or people.add(database, name)
            added = _not_yet_stored(made, [row for row in enrolled if row.person == person])
            vault = Vault(config.terminal.state, database)
            for template in added:
                templates.add(database, vault, person, template, pipeline.bundle.embedding_version)
            if added:
                rows = [Enrolled(person, each.band, each.faceprint) for each in added]
                link_samples(database, vault, pipeline, rows)
                audit(database, config, "photos_added" if known else "person_added", person)
            return Enrolment(person, known is None, added)


def _whose(
    made: dict[str, Template], named: list[Person], enrolled: list[Enrolled], pipeline: Pipeline
) -> Person | None:
    """Which of the `named` people all the photos show. With none named, a new person."""
    faces = {label: template.faceprint for label, template in made.items()}
    gallery, first = pipeline.gallery(enrolled), next(iter(faces))
    matches = {label: gallery.search(face).best for label, face in faces.items()}
    # Of two namesakes, the one whom the door would take the photos for.
    candidates = [person for person in named if person in matches.values()][:1] or named
    for label, person in matches.items():
        if person and person not in candidates:
            raise InputError(
                f"{label}: this face is already enrolled as {person.name} ({person.id}). Use that "
                "name, or remove them first. Twins cannot be told apart, and need another way in."
            )
    if not named:
        if apart := _apart(faces, [faces[first]], pipeline):
            raise InputError(
                f"{apart[0]} does not show the same person as {first}. Enrol one person at a "
                "time. Nothing was enrolled."
            )
        return None
    for person in candidates:
        apart = _apart(faces, [row.faceprint for row in enrolled if row.person == person], pipeline)
        if not apart:
            return person
    raise InputError(
        f"{apart[0]} does not show the same person as {named[0].name}'s other photos. If this is "
        "someone else of that name, add --namesake. Nothing was enrolled."
    )


def _apart(faces: dict[str, Faceprint], known: list[Faceprint], pipeline: Pipeline) -> list[str]:
    """Those that are not linked to a known face, directly or through the others."""
    linked, apart = list(known), list(faces)
    for face in linked:
        alike = [
            label for label in apart if pipeline.space.resemble(face, faces[label], MIX_UP_RATE)
        ]
        linked += [faces[label] for label in alike]
        apart = [label for label in apart if label not in alike]
    return apart


def _not_yet_stored(made: dict[str, Template], stored: list[Enrolled]) -> list[Template]:
    """Each template makes every threshold stricter, so the same photo is not kept twice."""
    seen, new = [row.faceprint[row.band] for row in stored], []
    for template in made.values():
        embedding = template.faceprint[template.band]
        if not any(np.allclose(embedding, other, atol=1e-4) for other in seen):
            seen.append(embedding)
            new.append(template)
    return new
