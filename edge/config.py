"""The configuration file. docs/configuration.md lists every key."""

from __future__ import annotations

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Literal

import tomli
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from edge.errors import ConfigError
from edge.validation import Strict, explain
from edge.values import BANDS, Band, Mode, Runtime

DEFAULT_FILE = Path("/etc/nightgate/nightgate.toml")
MAX_BYTES = 100_000
LOOSEST_FALSE_ACCEPT_RATE = 0.01


def _beside_the_file(value: object, info: ValidationInfo) -> Path:
    """A relative path means the same whichever folder the command is run from."""
    if not isinstance(value, str | Path) or value == "" or "\0" in str(value):
        raise ValueError("should be a path in quotes")
    return Path(info.context or ".") / os.path.expanduser(os.path.expandvars(value))  # noqa: PTH111 - never raises


def _not_too_loose(rate: float) -> float:
    if rate > LOOSEST_FALSE_ACCEPT_RATE:
        raise ValueError(
            f"should be at most {LOOSEST_FALSE_ACCEPT_RATE}. It is the share of strangers' visits "
            "that open the door, so smaller is stricter"
        )
    return rate


FilePath = Annotated[Path, BeforeValidator(_beside_the_file)]


def _default_folder(variable: str, otherwise: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / otherwise) / "nightgate"


class TerminalConfig(Strict):
    # The id is part of MQTT topics, where `/`, `+` and `#` have meanings.
    id: str = Field(default="door", pattern=r"^[A-Za-z0-9_-]+$", max_length=64)
    state: FilePath = Field(
        default_factory=lambda: _default_folder("XDG_STATE_HOME", ".local/state")
    )


class ModelsConfig(Strict):
    folder: FilePath = Field(default_factory=lambda: _default_folder("XDG_CACHE_HOME", ".cache"))
    bundle: FilePath | None = None
    runtime: Runtime | None = None


class CameraConfig(Strict):
    driver: Literal["v4l2", "picamera2", "recording"]
    path: FilePath | None = None
    id: str | None = Field(default=None, min_length=1)
    width: int = Field(default=640, ge=160, le=4096)
    height: int = Field(default=480, ge=120, le=4096)
    fps: float = Field(default=15.0, ge=8, le=120)
    format: Literal["MJPG", "YUYV", "GREY"] | None = None
    loop: bool = False

    @model_validator(mode="after")
    def _keys_suit_the_driver(self) -> CameraConfig:
        required, *optional = {
            "v4l2": ("path", "width", "height", "fps", "format"),
            "picamera2": ("id", "width", "height", "fps"),
            "recording": ("path", "fps", "loop"),
        }[self.driver]
        if getattr(self, required) is None:
            raise ValueError(f"the {self.driver} driver needs the key `{required}`")
        if unused := sorted(self.model_fields_set - {"driver", required, *optional}):
            raise ValueError(
                f"the {self.driver} driver has no key `{unused[0]}`; "
                f"it takes {', '.join([required, *optional])}"
            )
        return self


class CamerasConfig(Strict):
    vis: CameraConfig | None = None
    nir: CameraConfig | None = None

    @model_validator(mode="after")
    def _two_different_cameras(self) -> CamerasConfig:
        sources = [
            camera.id or os.path.realpath(camera.path or "") for camera in self.fitted.values()
        ]
        if len(set(sources)) < len(sources):
            raise ValueError("vis and nir name the same camera; with one camera, keep one section")
        return self

    @property
    def modes(self) -> list[Mode]:
        """Those that these cameras can be in."""
        return ["both", "nir"] if self.vis and self.nir else [*self.fitted]

    @property
    def fitted(self) -> dict[Band, CameraConfig]:
        return {band: camera for band in BANDS if (camera := getattr(self, band))}


class AccessConfig(Strict):
    false_accept_rate: Annotated[float, AfterValidator(_not_too_loose)] = Field(
        default=0.001, ge=1e-6
    )
    frames: int = Field(default=3, ge=3, le=15)


class CalibrationConfig(Strict):
    keep_pairs: bool = False


class DoorConfig(Strict):
    driver: Literal["lcus"]
    port: FilePath
    channel: int = Field(default=1, ge=1, le=8)
    unlock_s: float = Field(default=3.0, ge=0.1, le=30)


class MqttConfig(Strict):
    host: str = Field(pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253)
    port: int | None = Field(default=None, ge=1, le=65535)
    tls: bool | None = None
    ca_file: FilePath | None = None
    username: str | None = None
    password_file: FilePath | None = None

    @model_validator(mode="after")
    def _keys_belong_together(self) -> MqttConfig:
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.ca_file and self.tls is False:
            raise ValueError("ca_file has no use with tls = false; remove one of them")
        if self.host.count(":") == 1:
            raise ValueError("host should be a name or an address alone; the port has its own key")
        return self

    @property
    def uses_tls(self) -> bool:
        """On for any broker that is not on this machine, unless switched off by name."""
        if self.tls is not None:
            return self.tls
        return self.ca_file is not None or not _is_loopback(self.host)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Config(Strict):
    terminal: TerminalConfig = Field(default_factory=TerminalConfig)
    models: ModelsConfig = Field(default_factory=ModelsConfig)
    cameras: CamerasConfig = CamerasConfig()
    access: AccessConfig = AccessConfig()
    calibration: CalibrationConfig = CalibrationConfig()
    door: DoorConfig | None = None
    mqtt: MqttConfig | None = None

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
    config = _read(path) if path else Config()
    if state := os.environ.get("NIGHTGATE_STATE"):
        terminal = TerminalConfig(id=config.terminal.id, state=Path(state))
        config = config.model_copy(update={"terminal": terminal})
    if folder := os.environ.get("NIGHTGATE_MODELS"):
        models = config.models.model_copy(
            update={"folder": ModelsConfig(folder=Path(folder)).folder}
        )
        config = config.model_copy(update={"models": models})
    return config


def _read(path: Path) -> Config:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise ConfigError(f"{path} is over {MAX_BYTES:,} characters. Is it the right file?")
        return Config.model_validate(tomli.loads(text), context=path.absolute().parent)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check --config.") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(
            f'{path} is not valid TOML: {error}. Write each line as key = "text", key = 1.5 or '
            "key = true, below a [section], with plain spaces, straight quotes and / in paths."
        ) from error
    except ValidationError as error:
        raise ConfigError(f"Correct these settings in {path}:\n{explain(error, Config)}") from error
