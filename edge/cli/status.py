"""`nightgate status`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from edge.cli.shell import AsJson, ConfigFile, printable
from edge.config import load_config
from edge.operations.control import ask
from edge.operations.status import DoorStatus, Status

_LATCHES = {
    "lockdown": "Locked down. End it with `nightgate door release`.",
    "tamper": "The housing was opened. Check it, then `nightgate door clear-tamper`.",
    "restored": "Restored from a backup. Sync with the fleet, or `nightgate restore --accept`.",
}


def status(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Show the running terminal. Exits 2 if none is running."""
    now = Status.model_validate(ask(load_config(config), "status"))
    if as_json:
        print(now.model_dump_json())
    else:
        print_status(now)


def print_status(now: Status) -> None:
    for label, text in _rows(now):
        print(f"{label:10} {printable(text)}")


def _rows(now: Status) -> Iterator[tuple[str, str]]:
    yield "Terminal", f"{now.terminal}, version {now.version}, up {timedelta(seconds=now.uptime_s)}"
    yield "Modes", _listed({mode: now.armed.get(mode, "NOT ARMED") for mode in now.modes})
    yield "People", str(now.people)
    yield "Door", describe_door(now.door)
    yield (
        "Cameras",
        _listed({band: round(fps, 1) for band, fps in now.frame_rates.items()}, " frames/s"),
    )
    yield "Stages", _listed(now.stage_ms, " ms")
    yield "Decisions", _listed(now.decisions)
    yield "Clock", f"{now.time_zone}, " + (f"trusted ({now.clock})" if now.clock else "NOT TRUSTED")
    yield "Outbox", f"{now.backlog} waiting"
    heat = "" if now.temperature_c is None else f", {now.temperature_c:.0f} °C"
    yield "Board", f"{now.disk_free_mb:,} MB free{heat}" + ", THROTTLED" * bool(now.throttled)
    for latch in now.latches:
        yield "NO ENTRY", _LATCHES[latch]
    for reason, message in now.faults.items():
        yield "FAULT", f"{reason}: {message}"


def describe_door(door: DoorStatus | None) -> str:
    if door is None or not door.connected:
        return "NOT CONNECTED" if door else "none"
    notes = ["a panel's" if door.on_panel else "unlocked" if door.unlocked else "locked"]
    if "contact" in door.inputs:
        notes.append("open" if door.inputs["contact"] else "shut")
    return ", ".join(notes + ["FORCED"] * door.forced_open + ["HELD"] * door.held_open)


def _listed(values: Mapping[Any, object], unit: str = "") -> str:
    return ", ".join(f"{name} {value}{unit}" for name, value in values.items()) or "none yet"
