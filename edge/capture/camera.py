"""What every camera driver offers."""

from __future__ import annotations

from typing import Protocol

from edge.capture.picamera import PiCamera
from edge.capture.recording import RecordingCamera
from edge.capture.v4l2 import V4l2Camera
from edge.config.cameras import CameraConfig
from edge.values import Frame


class Camera(Protocol):
    identity: str
    """Model, serial number if it has one, and mode. A change means other pictures."""

    def read(self) -> Frame | None:
        """The next frame, stamped on the monotonic clock, or None at the end of a recording.

        Raises `CameraError` if the camera has failed.
        """

    def close(self) -> None: ...


def open_camera(config: CameraConfig) -> Camera:
    if config.driver == "recording":
        return RecordingCamera(config)
    return V4l2Camera(config) if config.driver == "v4l2" else PiCamera(config)
