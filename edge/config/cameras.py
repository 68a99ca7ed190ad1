"""The `[cameras]` sections."""

from __future__ import annotations

import os
from typing import Literal

from pydantic import Field, model_validator

from edge.config.fields import FilePath
from edge.validation import Strict, check_driver_keys
from edge.values import BANDS, Band, Mode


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
        keys = {
            "v4l2": ("path", "width", "height", "fps", "format"),
            "picamera2": ("id", "width", "height", "fps"),
            "recording": ("path", "fps", "loop"),
        }[self.driver]
        check_driver_keys(self, self.driver, keys, required=1)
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
