"""Opening one camera for a moment, to say what is wrong with it."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass

from edge.capture.camera import open_camera
from edge.config.cameras import CamerasConfig
from edge.errors import NightgateError
from edge.values import Band


@dataclass(frozen=True)
class Checkup:
    summary: str = ""
    """What the camera is and does, if it gave frames."""
    problems: tuple[str, ...] = ()
    """Each names its cause and its fix."""
    warnings: tuple[str, ...] = ()
    """What may be wrong, or may only be the scene."""


def check_camera(cameras: CamerasConfig, band: Band) -> Checkup:
    try:
        with closing(open_camera(cameras.fitted[band])) as camera:
            camera.read()
            return Checkup(camera.identity)
    except NightgateError as error:
        return Checkup(problems=(str(error),))
