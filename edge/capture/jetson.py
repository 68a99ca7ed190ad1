"""Jetson CSI cameras, through a GStreamer process each. Untested on real hardware.

OpenCV's wheels are built without GStreamer, and Argus can block for ever.
"""

from __future__ import annotations

import re
import time
from fractions import Fraction

import cv2

from edge.capture import gstreamer_process, v4l2
from edge.capture.child import PYTHON, Child, ChildEnded
from edge.capture.hang import STALL_S, START_S
from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.values import Frame, Image

ELEMENT, COMPENSATION = "camera", "exposurecompensation"
MAX_STOPS = 2.0
SHAPE_TOLERANCE = 0.03

# As in "vi-output, imx219 9-0010".
_NODE = re.compile(r"vi-output\W*(\S+)")
_SENSOR_SIZE = re.compile(r"Output Stream W = (\d+) H = (\d+)")
_COMPLAINT = re.compile(r"^.*error.*$", re.IGNORECASE | re.MULTILINE)


class WrongShape(CameraError):
    def __init__(self, config: CameraConfig, width: int, height: int) -> None:
        self.height = 2 * round(config.width * height / width / 2)
        super().__init__(
            f"Camera {config.source} runs at {width}x{height}, so {config.width}x{config.height} "
            f"would distort faces. Set height = {self.height}, or a sensor_mode of that shape."
        )


class JetsonCamera:
    def __init__(self, config: CameraConfig) -> None:
        self._config = config
        # Argus tells its mode with printf, which holds back what goes to a pipe.
        launch = ["stdbuf", "-oL", *PYTHON, gstreamer_process.__name__]
        self._child = Child(
            config.source, lambda pipe: [*launch, pipeline(config, pipe), ELEMENT, COMPENSATION]
        )
        try:
            self._next_image(START_S)
            self._check_shape()
        except BaseException:
            self.close()
            raise
        mode = "" if config.sensor_mode is None else f" mode {config.sensor_mode}"
        model = model_of(config) or "Argus"
        self.identity = f"{model} {config.source} {config.width}x{config.height}{mode}"

    def read(self) -> Frame:
        # The pipeline queues one frame at most, so the time of arrival is near that of capture.
        image, time_s = self._next_image(STALL_S), time.monotonic()
        return Frame(cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), time_s)

    def expose(self, stops: float) -> None:
        self._child.tell(f"{max(-MAX_STOPS, min(stops, MAX_STOPS)):g}")

    def close(self) -> None:
        self._child.close()

    def _next_image(self, timeout_s: float) -> Image:
        height, width = self._config.height, self._config.width
        try:
            return self._child.read(height * width * 4, timeout_s).reshape(height, width, 4)
        except ChildEnded:
            said = _COMPLAINT.search(self._child.log)
            raise CameraError(
                f"Camera {self._config.source} gives no frames"
                f"{f' ({said[0].strip()})' if said else ''}. Check its cable, width, height and "
                "fps, and that nvidia-l4t-gstreamer is installed. Then run `sudo systemctl "
                "restart nvargus-daemon`."
            ) from None

    def _check_shape(self) -> None:
        """Argus picks a mode by size alone, and scales all of it to the size that was asked for."""
        if told := _SENSOR_SIZE.search(self._child.log):
            config, width, height = self._config, int(told[1]), int(told[2])
            if abs(config.width * height / (config.height * width) - 1) > SHAPE_TOLERANCE:
                raise WrongShape(config, width, height)


def connected() -> list[str]:
    """The model of each sensor that the kernel has found."""
    return [node[1] for node in map(_NODE.match, v4l2.node_names()) if node]


def model_of(config: CameraConfig) -> str | None:
    """None unless it is a Jetson's camera, and the kernel has found it."""
    return None if config.sensor is None else dict(enumerate(connected())).get(config.sensor)


def pipeline(config: CameraConfig, pipe: int) -> str:
    """In BGRx, which Jetson's converter makes in hardware and whose rows have no padding."""
    size, rate = f"width={config.width},height={config.height}", Fraction(f"{config.fps:.2f}")
    mode = "" if config.sensor_mode is None else f"sensor-mode={config.sensor_mode}"
    return (
        f"nvarguscamerasrc name={ELEMENT} sensor-id={config.sensor} {mode} "
        f"! video/x-raw(memory:NVMM),{size},framerate={rate.numerator}/{rate.denominator} "
        f"! nvvidconv ! video/x-raw,format=BGRx,{size} "
        f"! queue leaky=downstream max-size-buffers=1 ! fdsink fd={pipe} sync=false"
    )
