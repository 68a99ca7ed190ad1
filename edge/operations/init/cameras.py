"""Finding the cameras that are plugged in."""

from __future__ import annotations

import importlib.util
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edge.capture import jetson, picamera, v4l2
from edge.capture.sample import Sample, take_sample
from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.operations.init.names import stable_names

log = logging.getLogger(__name__)

BY_PATH = Path("/dev/v4l/by-path")
# How the kernel's names for the CSI receivers begin.
PI_RECEIVERS = ("unicam", "rp1-cfe")
JETSON_WIDTH, JETSON_HEIGHT = 960, 540


@dataclass(frozen=True)
class Found:
    config: CameraConfig
    sample: Sample


def find_cameras() -> tuple[list[Found], list[str]]:
    """Those that gave frames, and what is wrong with the others. Each is opened in turn."""
    found: list[Found] = []
    problems: list[str] = []
    for config in (*_on_pi(problems), *_on_jetson(), *_on_usb(problems)):
        log.info("Trying camera %s", config.source)
        try:
            found.append(_try(config))
        except CameraError as error:
            problems.append(str(error))
    return found, problems


def _try(config: CameraConfig) -> Found:
    try:
        return Found(config, take_sample(config))
    except jetson.WrongShape as error:
        config = config.model_copy(update={"height": error.height})
        return Found(config, take_sample(config))


def _on_pi(problems: list[str]) -> Iterator[CameraConfig]:
    is_pi = any(name.startswith(PI_RECEIVERS) for name in v4l2.node_names())
    if not is_pi and not importlib.util.find_spec("picamera2"):
        return
    try:
        ids = picamera.connected()
    except CameraError as error:
        problems.append(str(error))
        return
    for whole in ids:
        # The port's name outlasts the rest of the Id, which has changed between kernels.
        port = "/".join(whole.split("/")[-2:])
        if "/usb" not in whole:
            is_unique = sum(port in other for other in ids) == 1
            yield CameraConfig(driver="picamera2", id=port if is_unique else whole)


def _on_jetson() -> Iterator[CameraConfig]:
    for sensor in range(len(jetson.connected())):
        yield CameraConfig(driver="jetson", sensor=sensor, width=JETSON_WIDTH, height=JETSON_HEIGHT)


def _on_usb(problems: list[str]) -> Iterator[CameraConfig]:
    paths = list(stable_names(BY_PATH, "*usb*-video-index*").values())
    # Two raw streams may not fit on one bus.
    compressed = sum(path.name.endswith(("index0", "index2")) for path in paths) > 1
    for path in paths:
        try:
            if config := v4l2.usual_mode(path, compressed):
                yield config
            # The others may be nodes that carry no pictures.
            elif path.name.endswith("index0"):
                problems.append(
                    f"Cannot open camera {path}. Stop any program that uses it (`sudo systemctl "
                    "stop nightgate`), and add this user to the 'video' group."
                )
        except CameraError as error:
            problems.append(str(error))
