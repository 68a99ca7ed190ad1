"""Every MQTT topic. Only ids go into them, never names, and an id holds no `/`, `+` or `#`."""

from __future__ import annotations

from typing import Literal

from edge.fleet.messages import BUCKETS

Sent = Literal["event", "availability", "state", "telemetry", "answer", "progress"]
Received = Literal["command", "key"]

# Beside `nightgate/`, so that whoever subscribes to all of that is not sent every record.
FLEET = "nightgate-fleet"
RULES = f"{FLEET}/rules"
HOME_ASSISTANT_STATUS = "homeassistant/status"


def of(terminal: str, kind: Sent | Received) -> str:
    return f"nightgate/{terminal}/{kind}"


def terminal_in(topic: str) -> str:
    return topic.split("/")[1]


def index(bucket: int | str) -> str:
    return f"{FLEET}/index/{bucket}"


BUCKET_OF = {index(bucket): bucket for bucket in range(BUCKETS)}


def person(person_id: str) -> str:
    return f"{FLEET}/person/{person_id}"


def discovery(terminal: str) -> str:
    return f"homeassistant/device/nightgate_{terminal}/config"
