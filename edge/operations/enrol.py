"""Enrolling people from photos."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from edge.capture.photos import digest_of, read_photo
from edge.config import Config
from edge.errors import InputError
from edge.operations.audit import audit
from edge.operations.commission.samples import link_samples, sample_faces
from edge.operations.consent import record_consent
from edge.operations.gallery import Rolls
from edge.operations.people import clean_name
from edge.operations.rules import change_terms
from edge.pipeline import Pipeline
from edge.store import consents, people, templates
from edge.store.consents import Consent
from edge.store.database import Database, open_database, site_revision, snapshot, transaction
from edge.store.details import Details
from edge.store.vault import Vault
from edge.values import Band, Enrolled, Faceprint, Person, Template

MAX_PHOTOS = 100
# Lenient, since the operator says that the photos belong together. It catches mix-ups.
MIX_UP_RATE = 1e-4
# One photo stays above this, whichever runtime embedded it.
SAME_PHOTO = 0.993

Claim = Literal["namesake", "same person"]
"""The operator's word: that a name is shared, or that unlike photos show one person."""
Made = dict[str, Template]
"""Each photo's template, under the label by which messages call it."""


@dataclass(frozen=True)
class Enrolment:
    person: Person
    is_new: bool
    added: list[Template]

    def notes(self, asked: Band | None) -> list[str]:
        if asked or all(template.band == "vis" for template in self.added):
            return []
        return [
            "A photo with no colour was taken as infrared. If it is an ordinary black-and-white "
            "photo, remove it and enrol it with --band vis."
        ]


class FaceError(InputError):
    """The face does not fit with who is enrolled."""


class UnlikeError(FaceError):
    """The photos do not all show the one person whom they are meant to."""


def read_templates(pipeline: Pipeline, photos: Sequence[Path], band: Band | None = None) -> Made:
    """Names every photo that is unusable."""
    if not 0 < len(photos) <= MAX_PHOTOS:
        raise InputError(f"Give 1 to {MAX_PHOTOS} photos. A few different ones are enough.")
    made, problems = usable_templates(pipeline, photos, band)
    if problems:
        raise InputError("\n".join(problems) + " Nothing was enrolled.")
    return made


def usable_templates(
    pipeline: Pipeline, photos: Sequence[Path], band: Band | None
) -> tuple[Made, list[str]]:
    """With what is wrong with each of the others."""
    made, problems = {}, []
    for path in photos:
        try:
            made[str(path)] = pipeline.template(read_photo(path), str(path), band)
        except InputError as error:
            problems.append(str(error))
    return made, problems


def enrol(
    config: Config,
    pipeline: Pipeline,
    name: str,
    made: Made,
    claim: Claim | None = None,
    consent: Consent | None = None,
    files: Iterable[Path] = (),
    changes: Mapping[str, object] | None = None,
) -> Enrolment:
    """A known name or id gains the photos. An import will know the `files` that they came from.

    `changes` to their terms are stored with them, so that they never have wider access meanwhile.
    """
    name, digests = clean_name(name), [digest_of(path) for path in files]
    with open_database(config.terminal.state) as database:
        register = Register(database, config, pipeline)
        with transaction(database):
            named = [] if claim == "namesake" else people.find(database, name)
            done = register.enrol_among(named, name, made, claim)
            if consent and not consent.until and (old := consents.latest(database, done.person)):
                consent = replace(consent, until=old.until)
            record_consent(database, config, done.person, consent)
            people.add_digests(database, done.person, digests)
            change_terms(database, config, done.person, changes or {})
    return done


class Register:
    """Enrols one person after another, and reads the gallery once."""

    def __init__(self, database: Database, config: Config, pipeline: Pipeline) -> None:
        self._database, self._config, self._pipeline = database, config, pipeline
        self._vault = Vault(config.terminal.state, database)
        # Any re-embedding happens here, before other writers are shut out.
        self._rolls = Rolls(database, config, pipeline)
        self._read_samples()

    def catch_up(self) -> None:
        """Call it before a transaction, which then has little left to read."""
        with snapshot(self._database):
            self._rolls.refresh(self._database)

    def enrol_among(
        self, named: list[Person], name: str, made: Made, claim: Claim | None = None
    ) -> Enrolment:
        """The one of `named` whom the photos show gains them. With none named, a new person.

        Call it in a transaction, before any write: the gallery must not learn what is rolled back.
        """
        database = self._database
        self._rolls.refresh(database)
        if site_revision(database) != self._site_revision:
            self._read_samples()
        known = self._whose({label: each.faceprint for label, each in made.items()}, named, claim)
        person = known or people.add(database, name)
        added = _not_yet_stored(made, self._rolls.rows.get(person.id, []))
        for template in added:
            templates.add(
                database, self._vault, person, template, self._pipeline.bundle.embedding_version
            )
        if rows := [Enrolled(person, each.band, each.faceprint) for each in added]:
            link_samples(database, self._samples, rows, self._pipeline.space)
            how: Details = {"how": claim} if claim else {}
            audit(
                database, self._config, "photos_added" if known else "person_added", person, **how
            )
        return Enrolment(person, known is None, added)

    def _read_samples(self) -> None:
        self._site_revision = site_revision(self._database)
        self._samples = sample_faces(self._database, self._vault, self._pipeline)

    def _whose(
        self, faces: dict[str, Faceprint], named: list[Person], claim: Claim | None
    ) -> Person | None:
        """Which of the `named` people all the photos show. With none named, a new person."""
        passed = {label: self._rolls.gallery.passing(face) for label, face in faces.items()}
        # Of two namesakes, the one whom the door would take the photos for.
        candidates = [p for p in named if any(p in each for each in passed.values())][:1] or named
        for label, each in passed.items():
            for other in each - set(candidates):
                raise FaceError(
                    f"{label}: this face is already enrolled as {other.name} ({other.id}). Use "
                    "that name, or remove them first. Twins cannot be told apart, and need "
                    "another way in."
                )
        if claim == "same person" and len(candidates) < 2:
            return next(iter(candidates), None)
        first = next(iter(faces))
        known: dict[Person | None, list[Faceprint]] = {
            person: [row.faceprint for row in self._rolls.rows[person.id]] for person in candidates
        }
        # A new person has no face to go by. Nor has one whom a restore left with no photo.
        if len(known) < 2 and not any(known.values()):
            known = {next(iter(known), None): [faces[first]]}
        for person, theirs in known.items():
            if not (apart := self._apart(faces, theirs)):
                return person
        others = " or ".join(f"the photos of {each.name} ({each.id})" for each in named) or first
        or_else = "; for someone else of that name, add --namesake" if named else ""
        raise UnlikeError(
            f"{apart[0]} does not show the same person as {others}. If it does, use `nightgate "
            f"people add` with --same-person{or_else}. Nothing was enrolled."
        )

    def _apart(self, faces: dict[str, Faceprint], known: list[Faceprint]) -> list[str]:
        """Those that are not linked to a known face, directly or through the others."""
        linked, apart, space = list(known), list(faces), self._pipeline.space
        for face in linked:
            alike = [label for label in apart if space.resemble(face, faces[label], MIX_UP_RATE)]
            linked += [faces[label] for label in alike]
            apart = [label for label in apart if label not in alike]
        return apart


def _not_yet_stored(made: Made, stored: list[Enrolled]) -> list[Template]:
    """Each template makes every threshold stricter, so the same photo is not kept twice."""
    seen, new = [row.faceprint[row.band] for row in stored], []
    for template in made.values():
        embedding = template.faceprint[template.band]
        if all(embedding @ other < SAME_PHOTO for other in seen):
            seen.append(embedding)
            new.append(template)
    return new
