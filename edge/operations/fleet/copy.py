"""A terminal's side: making its store follow the operator's verified messages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

from edge.access.rules import Rules, Terms
from edge.config import Config
from edge.errors import ConfigError, MessageError
from edge.fleet import sealing
from edge.fleet.messages import Index, Membership, Photo, Record, SharedRules
from edge.operations.audit import audit
from edge.operations.commission.samples import link_samples, sample_faces
from edge.operations.people import erase, forget_faces
from edge.pipeline import Pipeline
from edge.store import fleet_copy, people, settings, templates, terms
from edge.store.database import Database, transaction
from edge.store.vault import Vault, decode_picture
from edge.values import Enrolled, Person, Template
from edge.vision.align import SIZE

Key = TypeVar("Key")
Value = TypeVar("Value")


def read_membership(config: Config) -> Membership | None:
    if config.fleet is None:
        return None
    path = config.fleet.key_file
    try:
        membership = sealing.parse(Membership, path.read_bytes())
    except (OSError, MessageError) as error:
        raise ConfigError(
            f"Cannot use fleet.key_file {path}: {error}. Copy it again from `nightgate fleet add`."
        ) from error
    if membership.terminal != config.terminal.id:
        raise ConfigError(
            f"{path} belongs to the terminal {membership.terminal}, and this is "
            f"{config.terminal.id}. Give each its own, from `nightgate fleet add`."
        )
    return membership


class Copy:
    """Each method is one transaction. An old or repeated message changes nothing."""

    def __init__(self, database: Database, config: Config, pipeline: Pipeline) -> None:
        self.database, self._config, self._pipeline = database, config, pipeline

    def belong_to(self, operator: bytes) -> None:
        """Another operator could never revoke the last one's people, so they go."""
        if settings.read(self.database, "fleet_operator") == operator.hex():
            return
        with transaction(self.database):
            self._erase([each for each, _, _ in fleet_copy.held_people(self.database)], "new fleet")
            self._replace_rules(None)
            fleet_copy.clear(self.database)
            settings.write(self.database, "fleet_operator", operator.hex())

    def shared_rules(self) -> SharedRules | None:
        stored = settings.read(self.database, "fleet_rules")
        return SharedRules.model_validate_json(stored) if stored else None

    def apply_index(self, bucket: int, index: Index) -> None:
        database = self.database
        with transaction(database):
            if index.version <= fleet_copy.index_versions(database)[bucket]:
                return
            known = fleet_copy.wanted_in(database, bucket)
            listed: dict[str, int | None] = {**index.people, **dict.fromkeys(index.revoked)}
            # A tombstone is for ever, whatever a later index says.
            news = {
                who: new for who, new in listed.items() if known.get(who, -1) not in (new, None)
            }
            unlisted = [who for who, old in known.items() if old is not None and who not in listed]
            self._erase([*unlisted, *(who for who, new in news.items() if new is None)], "revoked")
            for person_id in news:
                # What changed may be a suspension, so they are denied until their record is here.
                if person := people.by_id(database, person_id):
                    terms.save(database, person, Terms(suspended=True))
            fleet_copy.want(database, bucket, news)
            fleet_copy.forget(database, bucket, unlisted)
            fleet_copy.note_index(database, bucket, index.version)

    def apply_rules(self, shared: SharedRules) -> None:
        database = self.database
        with transaction(database):
            if (old := self.shared_rules()) and shared.version <= old.version:
                return
            self._replace_rules(shared)
            for groups in fleet_copy.passed_over(database):
                if self._is_reached(shared.rules, Terms(groups=groups)):
                    fleet_copy.want_again(database, groups)
            for person_id, _, stored in fleet_copy.held_people(database):
                if not self._is_reached(shared.rules, own := terms.parse(stored)):
                    self._erase([person_id], "out of reach")
                    fleet_copy.pass_over(database, person_id, own.groups)
            audit(database, self._config, "fleet_rules_changed")

    def apply_records(self, records: Mapping[str, Record]) -> int:
        """Returns how many were news. One with an unsound photo is left waiting."""
        records = {who: r for who, r in records.items() if all(map(self._is_sound, r.photos))}
        database, shared, taken = self.database, self.shared_rules(), 0
        vault, rows = Vault(self._config.terminal.state, database), list[Enrolled]()
        samples = sample_faces(database, vault, self._pipeline)
        # Before other writers are shut out, since this may have to embed them anew.
        photos = {who: list(map(self._for_our_models, r.photos)) for who, r in records.items()}
        with transaction(database):
            for person_id, record in records.items():
                is_ours = self._is_reached(shared.rules if shared else Rules(), record.terms)
                passed_over = None if is_ours else record.terms.groups
                if not fleet_copy.hold(database, person_id, record.version, passed_over):
                    continue
                taken += 1
                if is_ours:
                    person = Person(person_id, record.name)
                    rows += self._put(vault, person, record.terms, photos[person_id])
                else:
                    self._erase([person_id], "out of reach")
            if samples:
                link_samples(database, samples, rows, self._pipeline.space)
        return taken

    def _put(self, vault: Vault, person: Person, own: Terms, photos: list[Photo]) -> list[Enrolled]:
        database = self.database
        people.put_from_fleet(database, person)
        terms.save(database, person, own)
        held = templates.photos_of(database, vault, person)
        added = [each for each in photos if each.crop not in {old.crop for old in held.values()}]
        for photo in added:
            templates.add_photo(database, vault, person, photo)
        for number, photo in held.items():
            if photo.crop not in {each.crop for each in photos}:
                templates.remove(database, number)
                forget_faces(database, person)
        return [Enrolled(person, e.band, templates.unpacked(e.embedding, e.band)) for e in added]

    def _is_sound(self, photo: Photo) -> bool:
        """One that cannot be loaded again would shut everyone out."""
        shape = decode_picture(photo.crop).shape if photo.crop else ()
        if photo.model != self._pipeline.bundle.embedding_version:
            return shape == (SIZE, SIZE, 3)
        width = len(self._pipeline.space.mean_face)
        return bool(shape) and templates.is_embedding(photo.embedding, photo.band, width)

    def _for_our_models(self, photo: Photo) -> Photo:
        model = self._pipeline.bundle.embedding_version
        if photo.model == model:
            return photo
        crop = decode_picture(photo.crop)
        template = Template(photo.band, self._pipeline.embedder.steady(crop, photo.band), crop)
        return templates.as_photo(template, model).model_copy(update={"crop": photo.crop})

    def _is_reached(self, rules: Rules, own: Terms) -> bool:
        return bool(rules.hours_at(self._config.terminal.id, own))

    def _erase(self, ids: Iterable[str], how: str) -> None:
        for person_id in ids:
            if person := people.by_id(self.database, person_id):
                erase(self.database, self._config, person, how)

    def _replace_rules(self, shared: SharedRules | None) -> None:
        """The terminal's own groups and holidays stay, beside the fleet's."""
        held, last = terms.rules(self.database), self.shared_rules()
        old, new = last.rules if last else Rules(), shared.rules if shared else Rules()
        merged = Rules(
            groups=_replaced(held.groups, old.groups, new.groups),
            holidays=_replaced(held.holidays, old.holidays, new.holidays),
        )
        terms.save_rules(self.database, merged)
        settings.write(self.database, "fleet_rules", shared.model_dump_json() if shared else None)


def _replaced(
    held: Mapping[Key, Value], old: Mapping[Key, Value], new: Mapping[Key, Value]
) -> dict[Key, Value]:
    return {**{key: value for key, value in held.items() if key not in old}, **new}
