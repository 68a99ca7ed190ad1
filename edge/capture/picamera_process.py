"""The process that holds one Raspberry Pi camera. Untested on real hardware.

libcamera reads one tuning file for a whole process, and picamera2 can block for ever, so each
camera has its own. It never calls stop(), which hangs once the cable is out: it exits, and the
kernel frees the camera.
"""

from __future__ import annotations

import json
import os
import signal
import struct
import sys
import tempfile
import threading
from typing import Any, BinaryIO

from edge.errors import CameraError

MODEL = struct.Struct("64s3I")
"""Sent once the camera runs: its model, and the sensor mode's width, height and bit depth."""
STAMP = struct.Struct("q")
"""Comes before each frame's pixels, in nanoseconds."""
SAYS = "nightgate: "
"""Begins the line that holds the answer, or the reason for ending."""
# RGB888 lies in memory as blue, green, red, as OpenCV expects.
FORMAT = "RGB888"
WHOLE_FIELD = 0.95
MANUAL_FOCUS = 0


def stream(settings: dict[str, Any], last_run: list[Any] | None, frames: BinaryIO) -> None:
    stops = [0.0]
    threading.Thread(target=_take_orders, args=[stops], daemon=True).start()
    camera = _open(settings["id"], settings["tuning"])
    model = camera.camera_properties["Model"]
    mode = _start(camera, settings, last_run[1] if last_run and last_run[0] == model else None)
    frames.write(MODEL.pack(model.encode(), *mode))
    frames.flush()
    can_expose = "ExposureValue" in camera.camera_controls
    while True:
        request = camera.capture_request()
        image, taken_ns = request.make_array("main"), request.get_metadata()["SensorTimestamp"]
        # Every time: picamera2 can lose a control that is set while it recycles a buffer.
        if can_expose:
            camera.set_controls({"ExposureValue": stops[0]})
        request.release()
        frames.write(STAMP.pack(taken_ns))
        frames.write(image.data)
        frames.flush()


def _take_orders(stops: list[float]) -> None:
    for line in sys.stdin:
        stops[0] = float(line)
    # The terminal is gone, and a camera that hangs would keep us from noticing.
    os._exit(0)


def _driver() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:
        raise CameraError(
            f"picamera2 cannot be imported ({error}). Run `sudo apt install python3-picamera2`, "
            "make the virtual environment with --system-site-packages, and keep the system's numpy."
        ) from error
    return Picamera2


def _open(wanted: str, tuning: str | None) -> Any:
    driver = _driver()
    with tempfile.NamedTemporaryFile("w", suffix=".json") as copy:
        # Listing the cameras starts libcamera, after which a tuning file comes too late.
        if tuning:
            json.dump(_load_tuning(driver, tuning), copy)
            copy.flush()
            os.environ["LIBCAMERA_RPI_TUNING_FILE"] = copy.name
        position = _position(driver.global_camera_info(), wanted, tuning)
        try:
            return driver(position, tuning=copy.name if tuning else None)
        except RuntimeError as error:
            raise CameraError(
                f"Cannot open camera {wanted}: {error.__cause__ or error}. Stop any program that "
                "uses it."
            ) from error


def _load_tuning(driver: Any, name: str) -> Any:
    try:
        return driver.load_tuning_file(name)
    except (RuntimeError, OSError, ValueError) as error:
        raise CameraError(
            f"Cannot read the tuning file {name}: {error}. Name one of those under "
            "/usr/share/libcamera/ipa/rpi, or give a full path."
        ) from error


def _position(cameras: list[dict[str, Any]], wanted: str, tuning: str | None) -> int:
    """Found by port, because the numbers shift when one camera is missing."""
    found = [index for index, camera in enumerate(cameras) if wanted in camera["Id"]]
    if len(found) != 1:
        ids = ", ".join(camera["Id"] for camera in cameras) or "none; check the cables"
        # libcamera leaves out a camera whose tuning it cannot use.
        suits = f" Check too that {tuning} is for this sensor and this board." if tuning else ""
        raise CameraError(
            f"{len(found)} cameras have {wanted!r} in their Id. Set id to a part that only one "
            f"has. Connected: {ids}.{suits}"
        )
    return found[0]


def _start(camera: Any, settings: dict[str, Any], mode: list[int] | None) -> list[int]:
    size, fps = (settings["width"], settings["height"]), settings["fps"]
    controls = {"FrameRate": fps}
    # Autofocus hunts in the dark, and settles on the street.
    if "LensPosition" in camera.camera_controls:
        controls |= {"AfMode": MANUAL_FOCUS, "LensPosition": 1 / settings["focus_m"]}
    try:
        mode = mode or _sensor_mode(camera.sensor_modes, size, fps)
        camera.configure(
            camera.create_video_configuration(
                {"format": FORMAT, "size": size},
                sensor={"output_size": tuple(mode[:2]), "bit_depth": mode[2]},
                raw=None,
                controls=controls,
            )
        )
        # libcamera adjusts what it cannot give, and picamera2 only logs that.
        chosen = camera.camera_configuration()["main"]
        if (chosen["format"], tuple(chosen["size"])) != (FORMAT, size):
            raise RuntimeError("it chose {}x{} {}".format(*chosen["size"], chosen["format"]))
        camera.start()
    except (RuntimeError, OSError) as error:
        raise CameraError(
            f"Cannot start camera {settings['id']}: {error}. Check its width, height and fps, and "
            "that this user may open /dev/dma_heap. A USB camera takes the v4l2 driver."
        ) from error
    return mode


def _sensor_mode(modes: list[dict[str, Any]], size: tuple[int, int], fps: float) -> list[int]:
    """The smallest that sees the whole field. For a small picture picamera2 would take a mode
    that crops the sensor, and on an IMX219 sees two fifths of its width."""
    usable = [
        mode
        for mode in modes
        if mode.get("fps", 0) >= fps and mode["size"][0] >= size[0] and mode["size"][1] >= size[1]
    ]
    if not usable:
        raise RuntimeError(f"it has no mode of {size[0]}x{size[1]} at {fps:g} frames a second")
    widest = max(map(_field, usable))
    whole = [mode for mode in usable if _field(mode) >= WHOLE_FIELD * widest]
    best = min(whole, key=lambda mode: (mode["size"], -mode["bit_depth"]))
    return [*best["size"], best["bit_depth"]]


def _field(mode: dict[str, Any]) -> int:
    _, _, width, height = mode["crop_limits"]
    return int(width * height)


def main() -> None:
    """Given the frames' descriptor, the settings and the last run, it streams. Else it lists."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        if sys.argv[2:]:
            settings, last_run = map(json.loads, sys.argv[2:])
            stream(settings, last_run, os.fdopen(int(sys.argv[1]), "wb", closefd=False))
        else:
            cameras = {each["Id"]: each["Model"] for each in _driver().global_camera_info()}
            print(SAYS + json.dumps(cameras), flush=True)
    except Exception as error:
        known = isinstance(error, CameraError)
        print(f"{SAYS}{error if known else f'picamera2 failed: {error!r}.'}", flush=True)
        # Past picamera2's exit handler, which calls stop().
        os._exit(1)


if __name__ == "__main__":
    main()
