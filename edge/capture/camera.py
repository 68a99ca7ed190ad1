"""What every camera driver offers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import cv2

from edge.capture.jetson import JetsonCamera
from edge.capture.picamera import PiCamera
from edge.capture.recording import RecordingCamera
from edge.capture.v4l2 import V4l2Camera
from edge.config.cameras import CameraConfig
from edge.values import Frame

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Camera(Protocol):
    """Used by one thread. A driver's library can block in any call, whatever it promises."""

    identity: str
    """Model, serial number if it has one, and mode. A change means other pictures."""

    def read(self) -> Frame | None:
        """The next frame, stamped on the monotonic clock, or None at the end of a recording.

        Raises `CameraError` if the camera has failed.
        """

    def expose(self, stops: float) -> None:
        """Brighter or darker than the camera would choose, if it can. 0 leaves it to the camera."""

    def close(self) -> None: ...


_DRIVERS: dict[str, Callable[[CameraConfig], Camera]] = {
    "v4l2": V4l2Camera,
    "picamera2": PiCamera,
    "jetson": JetsonCamera,
    "recording": RecordingCamera,
}


def open_camera(config: CameraConfig) -> Camera:
    return _DRIVERS[config.driver](config)


def upright(frame: Frame, config: CameraConfig) -> Frame:
    image = cv2.rotate(frame.image, _TURNS[config.rotate]) if config.rotate else frame.image
    return Frame(cv2.flip(image, 1) if config.mirror else image, frame.time_s)
