"""The JSON Schema of each message, made from the types that make the message."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field, RootModel
from typing_extensions import Required

from edge.fleet import messages
from edge.operations.status import State, Status
from edge.store.details import Details
from edge.store.events import EventType


class _Event(Details, total=False):
    id: Required[Annotated[str, Field(max_length=64, description="Drop repeats by it")]]
    time: Required[AwareDatetime]
    type: Required[EventType]
    person: Required[Annotated[str | None, Field(description="Null once they are erased")]]
    person_id: Required[str | None]


class EventMessage(RootModel[_Event]):
    """An event."""


MESSAGES: dict[str, type[BaseModel]] = {
    "event": EventMessage,
    "state": State,
    "telemetry": Status,
    "command": messages.Command,
    "answer": messages.Answer,
    "progress": messages.Progress,
    "key": messages.Parcel,
    "grant": messages.Grant,
    "index": messages.Index,
    "person": messages.Record,
    "rules": messages.SharedRules,
}


def schemas() -> dict[str, dict[str, Any]]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {name: dialect | model.model_json_schema() for name, model in MESSAGES.items()}
