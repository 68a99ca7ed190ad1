"""The configuration file. docs/configuration.md is made from these models."""

from __future__ import annotations

import logging
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

import tomli
from pydantic import AfterValidator, Field, ValidationError, model_validator

from edge.config.cameras import CamerasConfig
from edge.config.clock import ClockConfig
from edge.config.console import ConsoleConfig
from edge.config.door import DoorConfig
from edge.config.fields import FilePath
from edge.config.fleet import FleetConfig
from edge.config.mqtt import MqttConfig
from edge.config.privacy import PrivacyConfig
from edge.errors import ConfigError
from edge.validation import Strict, as_meant, decode, explain
from edge.values import Runtime

log = logging.getLogger(__name__)

DEFAULT_FILE = Path("/etc/nightgate/nightgate.toml")
MAX_BYTES = 100_000
LOOSEST_FALSE_ACCEPT_RATE = 0.01
# What a web page, a chat or a word processor does to the text that is copied from it.
_PASTED = str.maketrans("\xa0\u202f\u3000“”„", '   """', "\u200b\ufeff")
_FENCE = re.compile(r"^ *```\w* *$", re.MULTILINE)


def _not_too_loose(rate: float) -> float:
    if rate > LOOSEST_FALSE_ACCEPT_RATE:
        raise ValueError(
            f"should be at most {LOOSEST_FALSE_ACCEPT_RATE}. It is the share of strangers' visits "
            "that open the door, so smaller is stricter"
        )
    return rate


def _default_folder(variable: str, otherwise: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / otherwise) / "nightgate"


class TerminalConfig(Strict):
    # The id is part of MQTT topics, where `/`, `+` and `#` have meanings.
    id: str = Field(
        default="door",
        pattern=r"^[A-Za-z0-9_-]+$",
        max_length=64,
        description="Names the terminal in events and topics: letters, digits, `-` and `_`",
    )
    state: FilePath = Field(
        default_factory=lambda: _default_folder("XDG_STATE_HOME", ".local/state"),
        description="Holds the database and its key. By default `nightgate` in `XDG_STATE_HOME` "
        "or `~/.local/state`. `NIGHTGATE_STATE` overrides it",
    )


class ModelsConfig(Strict):
    folder: FilePath = Field(
        default_factory=lambda: _default_folder("XDG_CACHE_HOME", ".cache"),
        description="Holds [YuNet and SFace](../models/README.md#downloaded-on-first-use), which "
        "first use downloads (39 MB) unless they are there. By default `nightgate` in "
        "`XDG_CACHE_HOME` or `~/.cache`. `NIGHTGATE_MODELS` overrides it",
    )
    bundle: FilePath | None = Field(
        default=None,
        description="A folder from `nightgate-export convert`. By default the "
        "[installed](bundles.md#installing) bundle, or the shipped one",
    )
    runtime: Runtime | None = Field(
        default=None, description="[What runs the models](bundles.md#runtimes), if not the bundle's"
    )


class AccessConfig(Strict):
    false_accept_rate: Annotated[float, AfterValidator(_not_too_loose)] = Field(
        default=0.001,
        ge=1e-6,
        description="The share of strangers' visits that may open the door, at most "
        f"{LOOSEST_FALSE_ACCEPT_RATE}. Smaller is stricter",
    )
    frames: int = Field(
        default=3, ge=3, le=15, description="Fresh frames that must agree before a grant"
    )


class CalibrationConfig(Strict):
    keep_pairs: bool = Field(
        default=False,
        description="Keeps enrolled people's faces from daytime grants, for "
        "[`nightgate calibrate`](calibration.md)",
    )


class Config(Strict):
    terminal: TerminalConfig = Field(default_factory=TerminalConfig)
    models: ModelsConfig = Field(default_factory=ModelsConfig)
    cameras: CamerasConfig = CamerasConfig()
    access: AccessConfig = AccessConfig()
    calibration: CalibrationConfig = CalibrationConfig()
    clock: ClockConfig = ClockConfig()
    privacy: PrivacyConfig = PrivacyConfig()
    console: ConsoleConfig = ConsoleConfig()
    door: DoorConfig | None = None
    mqtt: MqttConfig | None = None
    fleet: FleetConfig | None = None

    @model_validator(mode="after")
    def _a_fleet_has_a_broker(self) -> Config:
        if self.fleet and not self.mqtt:
            raise ValueError("[fleet] needs [mqtt] too; copy both from `nightgate fleet add`")
        return self

    @model_validator(mode="after")
    def _the_light_is_not_on_the_doors_lines(self) -> Config:
        light, door = self.cameras.illuminator, self.door
        # Whatever the chips are called: one chip has two names, its label and its path.
        if light and door and door.driver == "gpio" and light.line in door.lines:
            raise ValueError("cameras.illuminator.line is one of the door's lines; use another")
        return self

    def with_bundle(self, folder: Path | None) -> Config:
        """With None, the configured bundle stays."""
        models = self.models.model_copy(update={"bundle": folder or self.models.bundle})
        return self.model_copy(update={"models": models})

    def with_runtime(self, runtime: Runtime) -> Config:
        return self.model_copy(
            update={"models": self.models.model_copy(update={"runtime": runtime})}
        )


def load_config(path: Path | None) -> Config:
    """NIGHTGATE_STATE and NIGHTGATE_MODELS override the file."""
    path = path or (DEFAULT_FILE if os.path.lexists(DEFAULT_FILE) else None)
    config = read_config(path) if path else Config()
    if state := os.environ.get("NIGHTGATE_STATE"):
        terminal = TerminalConfig(id=config.terminal.id, state=Path(state))
        config = config.model_copy(update={"terminal": terminal})
    if folder := os.environ.get("NIGHTGATE_MODELS"):
        models = config.models.model_copy(
            update={"folder": ModelsConfig(folder=Path(folder)).folder}
        )
        config = config.model_copy(update={"models": models})
    return config


def read_config(path: Path) -> Config:
    settings = as_meant(tomli.loads(config_text(path)), Config)
    try:
        return Config.model_validate(settings, context=path.absolute().parent)
    except ValidationError as error:
        raise ConfigError(f"Correct these settings in {path}:\n{explain(error, Config)}") from error


def config_text(path: Path) -> str:
    """Valid TOML, however the file was saved or pasted. Its lines keep their numbers."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check --config.") from error
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} is over {MAX_BYTES:,} bytes. Is it the right file?")
    text, read_as = decode(content)
    text, settings = _parse(path, re.sub(r"\r\n?", "\n", text))
    # Comments may be in any encoding.
    if read_as != "unicode" and (found := re.search(r"\w*[^\0-\x7f][\w ]*", str(settings))):
        if read_as is None:
            raise ConfigError(f"The letters in {path} cannot be read. Save it again as UTF-8.")
        _note_legacy(path, found[0])
    return text


def _parse(path: Path, text: str) -> tuple[str, object]:
    """A valid file is never tidied, so the quotes and spaces inside its values stay."""
    with suppress(ValueError, RecursionError):
        return text, tomli.loads(text)
    text = _FENCE.sub("", text.translate(_PASTED))
    try:
        return text, tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f'{path} is not valid TOML: {error}. Write each line as key = "text", key = 1.5 or '
            "key = true, below a [section], with / in paths. Save it as plain text."
        ) from error


@cache
def _note_legacy(path: Path, sample: str) -> None:
    """Once, though a command reads its configuration twice."""
    log.warning(
        "%s was read as Western European text, which gives %r. Wrong? Save it as UTF-8.",
        path,
        sample,
    )
