"""The configuration file that `init` writes, with its comments."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from edge.operations.init.bands import Choice
from edge.operations.init.ports import Port
from edge.values import BANDS

WIDTH = 90

_TURNING = """\
# If the picture is not upright, or the two cameras disagree on left and right:
# rotate = 180
# mirror = true"""
_ILLUMINATOR = """\
# If a GPIO line switches the infrared light:
# [cameras.illuminator]
# line = 17"""
_MQTT = """\
# To send events to a broker:
# [mqtt]
# host = "127.0.0.1"
# port = 1883"""


def configuration(
    terminal: Mapping[str, object],
    cameras: Sequence[Choice],
    ports: Sequence[Port],
    door: str | None,
) -> str:
    """With `door`, the one port is used with that driver. Otherwise [door] is left as a comment."""
    parts = [
        _comment(
            "Written by `nightgate init`. To use a setting that is switched off, remove the # "
            "before it and before its [section]. `nightgate doctor` checks this file, and "
            "docs/configuration.md lists every key."
        ),
        _section(
            "The id names this terminal in events and MQTT topics.",
            "terminal",
            terminal,
        ),
        *_cameras(cameras),
        *_doors(ports, door),
        _MQTT,
    ]
    return "\n\n".join(parts) + "\n"


def _cameras(choices: Sequence[Choice]) -> Iterator[str]:
    missing = [band for band in BANDS if all(choice.band != band for choice in choices)]
    for choice in choices:
        keys = choice.config.model_dump(exclude_unset=True)
        if choice.band:
            note = f"{choice.identity}. It is {choice.band} because {choice.why}."
            yield f"{_section(note, f'cameras.{choice.band}', keys)}\n{_TURNING}"
        else:
            note = f"{choice.identity}. It is left out: {choice.why}. Check the section's band."
            yield _section(note, f"cameras.{(missing or BANDS)[-1]}", keys, is_on=False)
    if not choices:
        keys = {"driver": "v4l2", "path": "/dev/v4l/by-path/...-video-index0"}
        for band in BANDS:
            yield _section(f"No {band} camera was found.", f"cameras.{band}", keys, is_on=False)
    yield _ILLUMINATOR


def _doors(ports: Sequence[Port], driver: str | None) -> Iterator[str]:
    for port in ports:
        note = f"{port.name}."
        if not driver:
            note += f" Set the driver that suits the board: {', '.join(port.drivers)}."
        keys = {"driver": driver or port.drivers[0], "port": port.path, "unlock_s": 3.0}
        yield _section(note, "door", keys, is_on=bool(driver))
    if not ports:
        note = "No USB serial board was found. For a relay on a GPIO line:"
        yield _section(note, "door", {"driver": "gpio", "line": 27}, is_on=False)


def _section(note: str, name: str, keys: Mapping[str, object], is_on: bool = True) -> str:
    # JSON's strings, numbers and booleans are TOML's too.
    lines = [f"{key} = {json.dumps(keys[key], default=str, ensure_ascii=False)}" for key in keys]
    body = "\n".join([f"[{name}]", *lines])
    return f"{_comment(note)}\n{body if is_on else textwrap.indent(body, '# ')}"


def _comment(text: str) -> str:
    return textwrap.fill(plain(text), WIDTH, initial_indent="# ", subsequent_indent="# ")


def plain(text: str) -> str:
    """A device names itself, and a line break in its name must not become a setting."""
    return "".join(character if character.isprintable() else " " for character in text)
