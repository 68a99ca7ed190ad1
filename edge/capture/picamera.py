"""Raspberry Pi CSI cameras, through picamera2. Untested on real hardware."""

from __future__ import annotations

import concurrent.futures
import time
from typing import Any

from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.values import Frame

READ_TIMEOUT_S = 2.0


class PiCamera:
    def __init__(self, config: CameraConfig) -> None:
        self._id = config.id or ""
        driver = _driver()
        try:
            cameras = driver.global_camera_info()
            position = _position(cameras, self._id)
            self._camera = driver(position)
        except RuntimeError as error:
            raise CameraError(
                f"Cannot open camera {self._id}: {error}. Stop any program that uses it."
            ) from error
        self.identity = f"{cameras[position]['Model']} {config.width}x{config.height}"
        # picamera2's RGB888 lies in memory as blue, green, red, as OpenCV expects.
        stream = {"format": "RGB888", "size": (config.width, config.height)}
        try:
            self._camera.configure(
                self._camera.create_video_configuration(stream, controls={"FrameRate": config.fps})
            )
            self._camera.start()
        except RuntimeError as error:
            self._camera.close()
            raise CameraError(
                f"Cannot start camera {self._id}: {error}. Check its width, height and fps."
            ) from error

    def read(self) -> Frame:
        try:
            request = self._camera.capture_request(wait=READ_TIMEOUT_S)
        except concurrent.futures.TimeoutError as error:
            raise CameraError(f"Camera {self._id} gives no frames. Reseat its cable.") from error
        try:
            image, taken_ns = request.make_array("main"), request.get_metadata()["SensorTimestamp"]
        finally:
            request.release()
        age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - taken_ns / 1e9
        return Frame(image, time.monotonic() - age_s)

    def close(self) -> None:
        # A capture that timed out stays queued, and stop() would wait behind it for ever.
        self._camera.cancel_all_and_flush()
        self._camera.stop()
        self._camera.close()


def _driver() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:
        raise CameraError(
            f"picamera2 cannot be imported ({error}). Run `sudo apt install python3-picamera2`, "
            "make the virtual environment with --system-site-packages, and keep the system's numpy."
        ) from error
    return Picamera2


def _position(cameras: list[dict[str, Any]], wanted: str) -> int:
    """Found by port, because the numbers shift when one camera is missing."""
    found = [index for index, camera in enumerate(cameras) if wanted in camera["Id"]]
    if len(found) != 1:
        ids = ", ".join(camera["Id"] for camera in cameras) or "none; check the cables"
        raise CameraError(
            f"{len(found)} cameras have {wanted!r} in their Id. Set id to a part that only one "
            f"has. Connected: {ids}."
        )
    return found[0]
