"""USB and other V4L2 cameras, through OpenCV. Untested on real hardware."""

from __future__ import annotations

import os
import time
from pathlib import Path

import cv2

from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.values import Frame

SYSFS = Path("/sys/class/video4linux")


class V4l2Camera:
    def __init__(self, config: CameraConfig) -> None:
        self._path = str(config.path)
        if not os.access(self._path, os.R_OK | os.W_OK):
            raise CameraError(
                f"Camera {self._path} is absent or not allowed. Check the cable and "
                "`ls /dev/v4l/by-path`, and add this user to the 'video' group."
            )
        # A silent camera would otherwise block each read for 10 s.
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "2")
        self._capture = cv2.VideoCapture(self._path, cv2.CAP_V4L2)
        try:
            self._configure(config)
        except CameraError:
            self.close()
            raise
        self.identity = f"{_model(self._path)} {config.width}x{config.height}"

    def read(self) -> Frame:
        # Frames are read as they come, so the time of arrival is the time of capture.
        grabbed, time_s = self._capture.grab(), time.monotonic()
        decoded, image = self._capture.retrieve() if grabbed else (False, None)
        if not decoded or image is None:
            raise CameraError(
                f"Camera {self._path} gives no frames. Check its cable; two cameras on one "
                'USB bus may need format = "MJPG".'
            )
        return Frame(image, time_s)

    def close(self) -> None:
        self._capture.release()

    def _configure(self, config: CameraConfig) -> None:
        if not self._capture.isOpened():
            raise CameraError(
                f"Cannot open camera {self._path}. Stop any program that uses it, and name its "
                "video-index0 node: the others carry no pictures."
            )
        # The order matters to the driver: format, then size, then rate.
        wanted = (
            {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*config.format)} if config.format else {}
        )
        wanted |= {cv2.CAP_PROP_FRAME_WIDTH: config.width, cv2.CAP_PROP_FRAME_HEIGHT: config.height}
        for key, value in wanted.items():
            self._capture.set(key, value)
        self._capture.set(cv2.CAP_PROP_FPS, config.fps)
        # A driver falls back in silence, and some infrared emitters fire in one mode only.
        if any(self._capture.get(key) != value for key, value in wanted.items()):
            raise CameraError(
                f"Camera {self._path} does not offer {config.width}x{config.height} "
                f"{config.format or 'in any format'}. Set width, height and format to a mode "
                "that `v4l2-ctl --list-formats-ext` shows."
            )


def _model(device: str) -> str:
    """The kernel's name for the camera and, on USB, its maker, product and serial number."""
    node = SYSFS / Path(device).resolve().name
    usb = (node / "device").resolve().parent
    files = [node / "name", usb / "idVendor", usb / "idProduct", usb / "serial"]
    return " ".join(file.read_text(errors="replace").strip() for file in files if file.is_file())
