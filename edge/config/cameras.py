"""The `[cameras]` sections."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from edge.config.fields import FilePath
from edge.validation import Strict, check_driver_keys
from edge.values import BANDS, Band, Mode

Format = Literal["MJPG", "YUYV", "GREY"]
MIN_FPS = 8

_PICTURE = ("fps", "rotate", "mirror")
_KEYS = {
    "v4l2": ("path", "width", "height", "format", "meter_face", *_PICTURE),
    "picamera2": ("id", "width", "height", "tuning", "focus_m", "meter_face", *_PICTURE),
    "jetson": ("sensor", "width", "height", "sensor_mode", "meter_face", *_PICTURE),
    "recording": ("path", "loop", *_PICTURE),
}


class CameraConfig(Strict):
    driver: Literal["v4l2", "picamera2", "jetson", "recording"] = Field(
        description="[The kind of camera](cameras.md#drivers)"
    )
    path: FilePath | None = Field(
        default=None,
        description="For v4l2: the device, best under `/dev/v4l/by-path`. For recording: a video "
        "or a folder of pictures",
    )
    id: str | None = Field(
        default=None,
        min_length=1,
        description="For picamera2: a part of the camera's libcamera Id that no other camera has",
    )
    sensor: int | None = Field(
        default=None, ge=0, le=255, description="For jetson: the camera's `sensor-id`"
    )
    width: int = Field(default=640, ge=160, le=4096, description="In pixels, before `rotate`")
    height: int = Field(default=480, ge=120, le=4096, description="In pixels, before `rotate`")
    fps: float = Field(
        default=15.0,
        ge=MIN_FPS,
        le=120,
        description="Frames a second. An emitter that fires on every other frame needs 30",
    )
    format: Format | None = Field(
        default=None,
        description="For v4l2: by default, the first that OpenCV finds. Two cameras on one USB "
        "bus may need `MJPG`",
    )
    tuning: str | None = Field(
        default=None,
        min_length=1,
        description="For picamera2: a tuning file beside this file, or one of libcamera's, such "
        "as `imx219_noir.json`. By default, libcamera's choice for the sensor",
    )
    focus_m: float = Field(
        default=0.6,
        ge=0.1,
        le=10,
        description="For picamera2: how far away a lens that has a motor is focused, in metres",
    )
    sensor_mode: int | None = Field(
        default=None,
        ge=0,
        le=255,
        description="For jetson: the sensor's mode, whose shape `width` and `height` must have. "
        "By default, Argus chooses",
    )
    rotate: Literal[0, 90, 180, 270] = Field(
        default=0, description="Degrees clockwise that make the picture upright"
    )
    mirror: bool = Field(default=False, description="Swaps left and right, after `rotate`")
    meter_face: bool = Field(
        default=True,
        description="For all but recording: corrects the [exposure](cameras.md#exposure) when "
        "the face is too dark or too bright",
    )
    loop: bool = Field(
        default=False, description="For recording: otherwise the terminal stops at its end"
    )

    @field_validator("tuning")
    @classmethod
    def _ours_before_libcameras(cls, name: str | None, info: ValidationInfo) -> str | None:
        ours = name and info.context and Path(info.context) / name
        return str(ours) if ours and os.path.isfile(ours) else name  # noqa: PTH113 - never raises

    @model_validator(mode="after")
    def _keys_suit_the_driver(self) -> CameraConfig:
        check_driver_keys(self, self.driver, _KEYS[self.driver], required=1)
        return self

    @property
    def source(self) -> str:
        """The path, id or sensor, as a message names it."""
        return str(self.path or self.id or f"sensor {self.sensor}")


class IlluminatorConfig(Strict):
    line: int = Field(ge=0, description="The GPIO line that switches the infrared light")
    chip: str | None = Field(
        default=None,
        min_length=1,
        description="The chip's label or path. By default, the board's pin header",
    )
    active_low: bool = Field(default=False, description="Whether a low line turns the light on")


class CamerasConfig(Strict):
    vis: CameraConfig | None = Field(default=None, description="The colour camera")
    nir: CameraConfig | None = Field(default=None, description="The near-infrared camera")
    illuminator: IlluminatorConfig | None = Field(
        default=None,
        description="An infrared light on a GPIO line. Leave it out if the light is always on, "
        "or is part of the camera",
    )

    @model_validator(mode="after")
    def _two_different_cameras(self) -> CamerasConfig:
        sources = [
            os.path.realpath(camera.path) if camera.path else camera.source
            for camera in self.fitted.values()
        ]
        if len(set(sources)) < len(sources):
            raise ValueError("vis and nir name the same camera; with one camera, keep one section")
        if self.illuminator and not self.nir:
            raise ValueError("an illuminator needs a [cameras.nir] section")
        return self

    @property
    def modes(self) -> list[Mode]:
        """Those that these cameras can be in."""
        return ["both", "nir"] if self.vis and self.nir else [*self.fitted]

    @property
    def fitted(self) -> dict[Band, CameraConfig]:
        return {band: camera for band in BANDS if (camera := getattr(self, band))}
