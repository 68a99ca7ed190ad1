"""The fleet's messages. A version is the operator's store's revision, and only ever rises."""

from __future__ import annotations

import zlib
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from edge.access.rules import Rules, Terms
from edge.config.fleet import Action
from edge.values import Band

# The index of people is split in so many, so that one change sends little to each terminal.
BUCKETS = 64
MAX_BYTES = 8_000_000
MAX_COMMAND_BYTES = 2000

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$", max_length=64)]
# What SQLite can store.
Version = Annotated[int, Field(ge=0, lt=2**63)]
Versions = Annotated[list[int], Field(min_length=BUCKETS, max_length=BUCKETS)]


def bucket_of(person_id: str) -> int:
    return zlib.crc32(person_id.encode()) % BUCKETS


class Message(BaseModel):
    """Unknown fields are ignored, but not in `Terms` or `Rules`, where they may be limits."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Command(Message):
    id: Id
    terminal: Id
    action: Action
    by: str = Field(max_length=200, description="Who gave it, for the log")
    issued: AwareDatetime
    expires: AwareDatetime


class Answer(Message):
    id: Id = Field(description="The command's")
    result: Literal["done", "refused"]
    message: str = Field(max_length=2000)


class Index(Message):
    """Everyone whose id falls in one bucket."""

    version: Version
    key_version: int = Field(description="Of the key that their records are sealed with")
    people: dict[Id, Version] = Field(description="The version of each person's record")
    revoked: dict[Id, Version] = Field(description="Tombstones: an id and a version, for ever")


class Photo(Message):
    band: Band
    embedding: bytes = Field(description="Little-endian float32")
    crop: bytes = Field(description="A picture, for a terminal with other models to embed anew")
    model: str


class Record(Message):
    """One person."""

    version: Version
    name: str
    terms: Terms
    photos: list[Photo] = Field(min_length=1)


class SharedRules(Message):
    version: int
    rules: Rules


class Grant(Message):
    """The fleet's key, for one terminal."""

    key: bytes
    floors: Versions = Field(
        description="Each index's version when the terminal was added. It takes none older"
    )


class Parcel(Message):
    login: str = Field(description="The name in the certificate of the terminal that it is for")
    key_version: int
    grant: bytes = Field(description="A Grant, wrapped for that terminal's public key")


class Progress(Message):
    """How far a terminal has followed the operator."""

    indexes: Versions = Field(description="The version of each that it has applied")
    rules: int
    key_version: int
    waiting: int = Field(description="Records that it has yet to take in")


class Membership(Message):
    """A terminal's key file. With it one can read, but sign nothing."""

    terminal: Id
    operator: bytes = Field(min_length=32, max_length=32)
    private_key: bytes = Field(min_length=32, max_length=32, repr=False)
