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
from edge.values import Band, Enrolled, Person, Template

MAX_PHOTOS = 100
# Lenient, since the operator says that the photos belong together. It catches mix-ups.
MIX_UP_RATE = 1e-3


@dataclass(frozen=True)
class Enrolment:
    person: Person
    is_new: bool
    added: list[Template]
    namesakes: int


def enrol_photos(
    config: Config, pipeline: Pipeline, name: str, photos: Sequence[Path], band: Band | None = None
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
    return enrol(config, pipeline, name, made)


def enrol(config: Config, pipeline: Pipeline, name: str, made: dict[str, Template]) -> Enrolment:
    """A known face under its own name gains the photos. Another face is a new person.

    `made` holds each photo's template under the label by which messages call it.
    """
    name = clean_name(name)
    _check_one_person(made, pipeline)
    with open_database(config.terminal.state) as database:
        # Any re-embedding happens here, before other writers are shut out.
        loaded_at = revision(database)
        enrolled = load_enrolled(database, config, pipeline)
        with transaction(database):
            if revision(database) != loaded_at:
                enrolled = load_enrolled(database, config, pipeline)
            known = _already_enrolled(name, made, enrolled, pipeline)
            person = known or people.add(database, name)
            added = _not_yet_stored(made, [row for row in enrolled if row.person == person])
            vault = Vault(config.terminal.state, database)
            for template in added:
                templates.add(database, vault, person, template, pipeline.bundle.embedding_version)
            if added:
                link_samples(
                    database,
                    vault,
                    pipeline,
                    [Enrolled(person, t.band, t.embedding) for t in added],
                )
                audit(database, config, "photos_added" if known else "person_added", person)
            return Enrolment(person, known is None, added, len(people.find(database, name)) - 1)


def _check_one_person(made: dict[str, Template], pipeline: Pipeline) -> None:
    """Every photo must be linked to the first, directly or through the others."""
    first, *apart = made
    linked, probes = [first], {label: (t.band, t.embedding) for label, t in made.items()}
    for label in linked:
        alike = [o for o in apart if pipeline.resembles(probes[label], probes[o], MIX_UP_RATE)]
        linked += alike
        apart = [other for other in apart if other not in alike]
    if apart:
        raise InputError(
            f"{apart[0]} does not show the same person as {first}. Enrol one person at a time. "
            "Nothing was enrolled."
        )


def _already_enrolled(
    name: str, made: dict[str, Template], enrolled: list[Enrolled], pipeline: Pipeline
) -> Person | None:
    gallery, known = pipeline.gallery(enrolled), None
    for label, template in made.items():
        person = gallery.search({template.band: template.embedding}).best
        if person and person.name.casefold() != name.casefold():
            raise InputError(
                f"{label}: this face is already enrolled as {person.name} ({person.id}). Use that "
                "name, or remove them first. Twins cannot be told apart, and need another way in."
            )
        known = known or person
    return known


def _not_yet_stored(made: dict[str, Template], stored: list[Enrolled]) -> list[Template]:
    """Each template makes every threshold stricter, so the same photo is not kept twice."""
    seen, new = [row.embedding for row in stored], []
    for template in made.values():
        if not any(np.allclose(template.embedding, other, atol=1e-4) for other in seen):
            seen.append(template.embedding)
            new.append(template)
    return new
