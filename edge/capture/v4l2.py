"""USB and other V4L2 cameras, through OpenCV. Untested on real hardware."""

from __future__ import annotations

import math
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import get_args

import cv2
from pydantic import ValidationError

from edge.capture.hang import FIRST_FRAME_S, STALL_S, CameraHung
from edge.capture.uvc_exposure import UvcExposure
from edge.config.cameras import MIN_FPS, CameraConfig, Format
from edge.errors import CameraError
from edge.validation import explain
from edge.values import Frame, Image

SYSFS = Path("/sys/class/video4linux")
SELECT_S = 1
# A signal or a torn JPEG fails one read. A camera that is gone fails them all, at once.
MAX_REFUSALS = 5
FPS_TOLERANCE = 0.1
# V4L2 lets a driver stamp on another clock, or not at all. The first frame shows which.
SAME_CLOCK_S = 10.0
# A frame waits in one of the driver's four buffers for as long as we are held up.
MAX_AGE_S = 1.0

# A silent camera would otherwise block each read for 10 s. OpenCV reads this only once.
os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(SELECT_S)


class V4l2Camera:
    def __init__(self, config: CameraConfig) -> None:
        self._config, self._path = config, str(config.path)
        model = self._model()
        self.identity = f"{model} {config.width}x{config.height}"
        self._capture = cv2.VideoCapture(self._path, cv2.CAP_V4L2)
        self._exposure = UvcExposure(self._capture, self.read, config.fps)
        self._patience_s = FIRST_FRAME_S
        self._has_our_clock: bool | None = None
        try:
            self._configure()
            # A wrong identity would disarm the terminal.
            if self._model() != model:
                raise CameraError(f"Camera {self._path} came loose as it opened. Check the cable.")
        except BaseException:
            self.close()
            raise

    def read(self) -> Frame:
        deadline_s, refusals = time.monotonic() + self._patience_s, 0
        self._patience_s = STALL_S
        while (asked_s := time.monotonic()) < deadline_s:
            if (image := self._next_image()) is None:
                refusals += time.monotonic() - asked_s < SELECT_S / 2
            elif (taken_s := self._taken_s()) >= time.monotonic() - MAX_AGE_S:
                return Frame(image, taken_s)
            if refusals == MAX_REFUSALS:
                raise CameraError(
                    f"Camera {self._path} gives no frames. Check its cable; two cameras on one "
                    'USB bus may need format = "MJPG".'
                )
        raise CameraHung.of(self._path)

    def expose(self, stops: float) -> None:
        self._exposure.correct(stops)

    def close(self) -> None:
        self._exposure.give_back()
        self._capture.release()

    def _model(self) -> str:
        model = model_of(Path(self._path))
        if not os.access(self._path, os.R_OK | os.W_OK):
            raise CameraError(
                f"Camera {self._path} is absent or not allowed. Check the cable and "
                "`ls /dev/v4l/by-path`, and add this user to the 'video' group."
            )
        return model

    def _next_image(self) -> Image | None:
        size = (self._config.height, self._config.width, 3)
        # OpenCV raises on an empty JPEG, and a torn row cannot be reshaped.
        with suppress(cv2.error, ValueError):
            decoded, image = self._capture.retrieve() if self._capture.grab() else (False, None)
            if decoded and image is not None:
                # It hands over a BGR24 camera's picture as one long row.
                return image.reshape(size) if image.ndim == 2 else image
        return None

    def _taken_s(self) -> float:
        now_s, stamp_s = time.monotonic(), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if self._has_our_clock is None:
            self._has_our_clock = stamp_s > 0 and abs(now_s - stamp_s) < SAME_CLOCK_S
        return min(stamp_s, now_s) if self._has_our_clock else now_s

    def _configure(self) -> None:
        config = self._config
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
            raise self._not_offered(config.format or "in any format")
        if not self._rate_will_do(fps := _rate_of(self._capture)):
            raise self._not_offered(f"at {config.fps:g} frames a second, but at {fps:g}")
        # A camera keeps its controls, so a crash in mid-correction would have left them fixed.
        if config.meter_face:
            self._exposure.make_automatic()

    def _rate_will_do(self, fps: float) -> bool:
        """A rate that was asked for by name must be met."""
        if not fps:
            return True
        if "fps" in self._config.model_fields_set:
            return abs(fps / self._config.fps - 1) <= FPS_TOLERANCE
        return fps >= MIN_FPS

    def _not_offered(self, how: str) -> CameraError:
        return CameraError(
            f"Camera {self._path} does not offer {self._config.width}x{self._config.height} {how}. "
            "Set width, height, format and fps to a mode that `v4l2-ctl --list-formats-ext` shows."
        )


def usual_mode(device: Path, compressed: bool) -> CameraConfig | None:
    """What the camera offers nearest to 640 x 480, or None if it gives no pictures now."""
    capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            return None
        if compressed and _format_of(capture) != "GREY":
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        mode: dict[str, object] = {
            "width": int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
            "height": int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
        }
        if fps := _rate_of(capture):
            mode["fps"] = round(fps, 2)
        if (name := _format_of(capture)) in get_args(Format):
            mode["format"] = name
    finally:
        capture.release()
    try:
        return CameraConfig.model_validate({"driver": "v4l2", "path": device, **mode})
    except ValidationError as error:
        raise CameraError(
            f"Camera {device} starts in a mode that cannot be used. Choose another from "
            f"`v4l2-ctl --list-formats-ext`:\n{explain(error, CameraConfig)}"
        ) from error


def _rate_of(capture: cv2.VideoCapture) -> float:
    """0 if the driver does not tell. OpenCV then gives -1, or divides by zero."""
    return fps if 0 < (fps := capture.get(cv2.CAP_PROP_FPS)) < math.inf else 0.0


def _format_of(capture: cv2.VideoCapture) -> str:
    return int(capture.get(cv2.CAP_PROP_FOURCC)).to_bytes(4, "little").decode("latin-1")


def node_names() -> list[str]:
    """The kernel's names for video0, video1 and so on."""
    nodes = sorted(SYSFS.glob("video*"), key=lambda node: (len(node.name), node.name))
    return [_text(node / "name") for node in nodes]


def model_of(device: Path) -> str:
    """The kernel's name for the camera and, on USB, its maker, product and serial number."""
    node = SYSFS / device.resolve().name
    usb = (node / "device").resolve().parent
    files = [node / "name", usb / "idVendor", usb / "idProduct", usb / "serial"]
    return " ".join(filter(None, map(_text, files)))


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace").strip()
    except OSError:
        return ""
