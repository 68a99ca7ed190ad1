"""The operator's side: its keys, and the signed messages that its store amounts to."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import cv2
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.config import Config, read_config
from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError, StoreError
from edge.fleet import sealing, topics
from edge.fleet.messages import (
    BUCKETS,
    Grant,
    Index,
    Message,
    Parcel,
    Photo,
    Record,
    SharedRules,
    bucket_of,
)
from edge.operations.fleet.place import BROKER_SETTINGS, SIGNING_KEY, folder_of, is_operator
from edge.store import fleet_master, people, settings, templates, terms
from edge.store.database import Database, snapshot
from edge.store.fleet_master import Member
from edge.store.vault import Vault, decode_picture

CROP_QUALITY = 95
_KEY_LABEL = "fleet key"


@dataclass(frozen=True)
class FleetKey:
    version: int
    secret: bytes


def change_key(database: Database, state: Path, above: int = 0) -> int:
    """Call it in a transaction. Returns the new key's version."""
    version = fleet_master.next_version(database, above)
    sealed = Vault(state, database).seal(os.urandom(sealing.KEY_BYTES), _KEY_LABEL)
    settings.write(database, "fleet_key", f"{version} {sealed.hex()}")
    return version


def broker_of(config: Config) -> MqttConfig:
    if not is_operator(config):
        raise ConfigError(
            f"{config.terminal.state} is not a fleet operator's store. Name that store with "
            "--config or NIGHTGATE_STATE, or start a fleet with `nightgate fleet init`."
        )
    path = folder_of(config) / BROKER_SETTINGS
    if not (broker := read_config(path).mqtt):
        raise ConfigError(f"{path} has no [mqtt] section. Say there how to reach the broker.")
    return broker


class Master:
    def __init__(self, database: Database, config: Config) -> None:
        self.broker = broker_of(config)
        self.database, self._vault = database, Vault(config.terminal.state, database)
        try:
            secret = (folder_of(config) / SIGNING_KEY).read_bytes()
            self._signer = Ed25519PrivateKey.from_private_bytes(secret)
            version, sealed = (settings.read(database, "fleet_key") or "").split()
        except ValueError as error:
            raise StoreError("The operator's keys are damaged. Restore a backup.") from error
        self.key = FleetKey(int(version), self._vault.open(bytes.fromhex(sealed), _KEY_LABEL))
        self.public_key = self._signer.public_key().public_bytes_raw()

    def terminals(self) -> list[Member]:
        return [member for member in fleet_master.members(self.database) if member.public_key]

    def indexes(self) -> list[Index]:
        """Call it in a transaction, or a `snapshot`."""
        enrolled: list[dict[str, int]] = [{} for _ in range(BUCKETS)]
        revoked: list[dict[str, int]] = [{} for _ in range(BUCKETS)]
        # A restore can leave someone with no photo. They have no record until they get one.
        with_photo, versions = templates.owners(self.database), fleet_master.versions(self.database)
        listed = {who: version for who, version in versions.items() if who in with_photo}
        for buckets, found in (enrolled, listed), (revoked, fleet_master.tombstones(self.database)):
            for person_id, version in found.items():
                buckets[bucket_of(person_id)][person_id] = version
        key = int((settings.read(self.database, "fleet_key") or "0").split()[0])
        return [
            Index(
                version=max([key, *living.values(), *gone.values()]),
                key_version=key,
                people=living,
                revoked=gone,
            )
            for living, gone in zip(enrolled, revoked, strict=True)
        ]

    def signed(self, topic: str, message: Message) -> bytes:
        return sealing.sign(self._signer, topic, message.model_dump_json().encode())

    def secret_name(self, name: str) -> str:
        """For a session on the broker: any client that knew its name could end it."""
        return sealing.sign(self._signer, "session", name.encode())[:11].hex()

    def rules(self) -> SharedRules:
        version = fleet_master.rules_version(self.database)
        return SharedRules(version=version, rules=terms.rules(self.database))

    def sealed_record(self, person_id: str) -> bytes:
        """Empty, which clears the topic, for someone who is gone."""
        with snapshot(self.database):
            if (person := people.by_id(self.database, person_id)) is None:
                return b""
            record = Record(
                version=fleet_master.version_of(self.database, person_id),
                name=person.name,
                terms=terms.of(self.database, person),
                photos=list(
                    map(_smaller, templates.photos_of(self.database, self._vault, person).values())
                ),
            )
        return self.sealed(topics.person(person_id), record)

    def grant(self, member: Member) -> bytes:
        topic = topics.of(member.id, "key")
        grant = Grant(key=self.key.secret, floors=member.floors)
        wrapped = sealing.wrap(member.public_key or b"", topic, grant.model_dump_json().encode())
        return self.signed(
            topic, Parcel(login=member.login, key_version=self.key.version, grant=wrapped)
        )

    def sealed(self, topic: str, message: Message) -> bytes:
        sealed = sealing.seal(self.key.secret, topic, message.model_dump_json().encode())
        return sealing.sign(self._signer, topic, sealed)


def _smaller(photo: Photo) -> Photo:
    """A quarter of the size, since the broker keeps all in memory. The embedding stays exact."""
    quality = [cv2.IMWRITE_JPEG_QUALITY, CROP_QUALITY]
    crop = cv2.imencode(".jpg", decode_picture(photo.crop), quality)[1].tobytes()
    return photo.model_copy(update={"crop": crop})
