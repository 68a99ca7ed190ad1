"""Home Assistant's device discovery. It gets no way to unlock, since it cannot sign a command."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import version

from edge.config import Config
from edge.fleet import topics

Component = dict[str, object]

# Other events give an empty text, which Home Assistant passes over.
_ACCESS = (
    "{% if value_json.type == 'access' %}{{ {'event_type': value_json.decision, "
    "'id': value_json.id, 'time': value_json.time, 'reason': value_json.reason, "
    "'person': value_json.person, 'person_id': value_json.person_id, "
    "'unlocked': value_json.unlocked} | tojson }}{% endif %}"
)


def discovery(config: Config) -> dict[str, object]:
    terminal, release = config.terminal.id, version("nightgate")
    return {
        "device": {
            "identifiers": [f"nightgate_{terminal}"],
            "name": terminal,
            "model": "Nightgate terminal",
            "sw_version": release,
        },
        "origin": {"name": "Nightgate", "sw_version": release},
        "availability_topic": topics.of(terminal, "availability"),
        "components": {
            key: {
                "unique_id": f"nightgate_{terminal}_{key}",
                "name": key.replace("_", " ").capitalize(),
                "state_topic": topics.of(terminal, kind),
                **component,
            }
            for key, kind, component in _components(config)
        },
    }


def _components(config: Config) -> Iterator[tuple[str, topics.Sent, Component]]:
    access: Component = {
        "platform": "event",
        "event_types": ["granted", "denied"],
        "value_template": _ACCESS,
    }
    yield "access", "event", access
    yield "fault", "state", _flag("value_json.faults", "problem")
    yield "armed", "state", _flag("value_json.armed", "running")
    yield "lockdown", "state", _flag("'lockdown' in value_json.latches", "safety")
    if config.door and not config.door.card_bits:
        yield "relay", "state", _flag("value_json.door.unlocked", "lock")
    wired = config.door.inputs.wired if config.door else {}
    if "contact" in wired:
        # None is "unknown": a board that is unplugged says nothing of the door.
        contact = "value_json.door.inputs.get('contact')"
        known = f"{{{{ {{true: 'ON', false: 'OFF'}}.get({contact}) }}}}"
        yield "door", "state", _flag(contact, "door") | {"value_template": known}
        yield "forced_open", "state", _flag("value_json.door.forced_open", "safety")
        yield "held_open", "state", _flag("value_json.door.held_open", "problem")
    if "tamper" in wired:
        yield "tamper", "state", _flag("'tamper' in value_json.latches", "tamper")
    yield "people", "telemetry", _figure("people")
    yield "events_waiting", "telemetry", _figure("backlog")
    yield "free_disk", "telemetry", _figure("disk_free_mb", "MiB", "data_size")
    yield "temperature", "telemetry", _figure("temperature_c", "°C", "temperature")


def _flag(condition: str, device_class: str) -> Component:
    template = f"{{{{ 'ON' if {condition} else 'OFF' }}}}"
    return {"platform": "binary_sensor", "device_class": device_class, "value_template": template}


def _figure(field: str, unit: str | None = None, device_class: str | None = None) -> Component:
    measure = {"unit_of_measurement": unit, "device_class": device_class} if unit else {}
    return {
        "platform": "sensor",
        "entity_category": "diagnostic",
        "state_class": "measurement",
        "value_template": f"{{{{ value_json.{field} }}}}",
        **measure,
    }
