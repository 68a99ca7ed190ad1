"""Running a new release for a while, to see that it does all that the last one did."""

from __future__ import annotations

import json
import logging
import time
from typing import Any

from .system import SERVICE, InstallError, System

log = logging.getLogger(__name__)

# Twice the unit's watchdog, so that a release which hangs in the first half fails.
TRIAL_S = 40
SEE_WHY = "See `journalctl -u nightgate`."

Status = dict[str, Any]


def status(system: System) -> Status | None:
    """None if the service does not answer."""
    try:
        return dict(json.loads(system.nightgate(system.current, "status", "--json")))
    except InstallError:
        return None


def run(system: System, before: Status | None) -> None:
    """Leaves the service running, cut off. With no `before`, it need only stay up and answer."""
    log.info("Running it on trial for %d s, with its door but with no network", TRIAL_S)
    # Changes from the web console or the fleet would be lost if the trial failed.
    system.trial_settings.parent.mkdir(parents=True, exist_ok=True)
    system.trial_settings.write_text("[Service]\nPrivateNetwork=yes\n")
    system.systemctl("daemon-reload")
    system.systemctl("start", SERVICE)
    process = system.service_property("MainPID")
    for _ in range(TRIAL_S):
        time.sleep(1)
        if system.service_property("MainPID") != process:
            raise InstallError(f"The new release did not stay up. {SEE_WHY}")
    if not (after := status(system)):
        raise InstallError(f"The new release does not answer. {SEE_WHY}")
    if before and (lost := losses(before, after)):
        raise InstallError(f"The new release lost {' and '.join(lost)}. {SEE_WHY}")


def losses(before: Status, after: Status) -> list[str]:
    lost = sorted(_working(before) - _working(after))
    if after["people"] < before["people"]:
        lost.append(f"{before['people'] - after['people']} of {before['people']} people")
    return lost


def _working(status: Status) -> set[str]:
    parts = {f"the {band} camera": rate for band, rate in status["frame_rates"].items()}
    parts["the door"] = status["door"] and status["door"]["connected"]
    parts["recognition"] = not {"decision", "no_frames"} & status["faults"].keys()
    parts |= {f"the arming of mode {mode}": True for mode in status["armed"]}
    return {name for name, works in parts.items() if works}
