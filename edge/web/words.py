"""The console's words for the terminal's codes."""

from __future__ import annotations

import math

from edge.store.details import Details
from edge.values import Reason

BANDS = {"vis": "Visible", "nir": "Infrared"}
MODES = {"both": "Day, both cameras", "nir": "Night, infrared", "vis": "Visible camera alone"}
LATCHES = {
    "lockdown": "Locked down. Nobody is let in.",
    "tamper": "The housing was opened. Faces unlock nothing.",
    "restored": "Restored from a backup. Sync with the fleet, or run `nightgate restore --accept`.",
}
INPUTS = {
    "contact": ("Door contact", "Shut", "Open"),
    "exit": ("Exit button", "At rest", "Pressed"),
    "reader": ("Card reader", "At rest", "Unlocking"),
    "tamper": ("Housing", "Closed", "Open"),
}
"""Each input's name, its state at rest, and its other state."""
CLOCKS = {
    "ntp": "set by the network",
    "battery": "kept by a battery clock",
    "always": "trusted by the configuration",
    "operator": "checked by an operator, until the next boot",
}

_OPTIONS = {
    "--band": "“Light in the photos”, under More options",
    "--column": "“Columns”, under More options",
    "--consent": "the box that says that they have agreed",
    "--dates": "“Dates”, under More options",
    "--encoding": "“Encoding”, under More options",
    "--enrol-again": "“Enrol again”, under More options",
    "--namesake": "“A new person”, under More options in Enrol",
    "--same-person": "“The same person”, under More options in Enrol",
    "--sync": "“Suspend whoever is not in the list”",
}
_REASONS: dict[str, str] = {
    Reason.MATCH: "Recognised",
    Reason.UNKNOWN: "Not recognised",
    Reason.NEAR_TIE: "Too like two people",
    Reason.GATE: "Texture of a picture",
    Reason.SPOOF: "Looks like a picture",
    Reason.SCREEN: "Looks like a screen",
    Reason.BANDS_DIFFER: "The two cameras disagree",
    Reason.FLAT: "Flat under the infrared light",
    Reason.UNSURE: "Cannot tell if live",
    Reason.NIR_DARK: "Too dark in infrared",
    Reason.ONE_BAND_ONLY: "In one camera only",
    Reason.NO_CARD: "No card number",
}


def reason(code: str) -> str:
    return _REASONS.get(code) or plain(code)


def with_options(message: str) -> str:
    """Says where the pages have each command-line option that it names."""
    places = (f" Here, {name} is {place}." for name, place in _OPTIONS.items() if name in message)
    return message + "".join(places)


def plain(code: str) -> str:
    return code.replace("_", " ").capitalize()


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    if seconds < 2 * 3600:
        return f"{math.ceil(seconds / 60)} min"
    return f"{seconds / 3600:.0f} h" if seconds < 48 * 3600 else f"{seconds // 86400:.0f} days"


def particulars(said: Details) -> str:
    """All of an event but its reason, its person and its time."""
    door = None
    if said.get("unlocked") or said.get("card_sent"):
        door = "Unlocked" if said.get("unlocked") else "Card sent"
    elif said.get("decision") == "granted":
        door = "Not unlocked" if said.get("armed") else "Not unlocked: not armed"
    modes = [said["mode"]] if "mode" in said else said.get("modes", [])
    parts = (
        door,
        "passed" in said and ("Passed" if said["passed"] else "Failed"),
        said.get("message"),
        *(MODES[mode] for mode in modes),
        said.get("how"),
        "count" in said and f"{said['count']:,}",
        "by" in said and f"by {said['by']}",
        said.get("replayed") and "from a recording",
    )
    return " · ".join(str(part) for part in parts if part)
