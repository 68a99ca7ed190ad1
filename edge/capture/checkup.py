"""Opening one camera for a moment, to say what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edge.capture.colour import CLEAR_COLOUR, colour, is_grey, lit_share
from edge.capture.health import DARK_SHARE
from edge.capture.illuminator import lit
from edge.capture.sample import Sample, take_sample
from edge.config.cameras import MIN_FPS, CameraConfig, CamerasConfig
from edge.errors import NightgateError
from edge.values import Band
from edge.vision.light import is_day


@dataclass(frozen=True)
class Checkup:
    summary: str = ""
    """What the camera is and does, if it gave frames."""
    problems: tuple[str, ...] = ()
    """Each names its cause and its fix."""
    warnings: tuple[str, ...] = ()
    """What may be wrong, or may only be the scene."""


def check_camera(cameras: CamerasConfig, band: Band) -> Checkup:
    """Takes about three seconds. A running terminal holds its cameras, so stop it first."""
    config = cameras.fitted[band]
    try:
        with lit(cameras.illuminator if band == "nir" else None):
            sample = take_sample(config)
    except NightgateError as error:
        return Checkup(problems=(str(error),))
    strobing = ", with a strobing emitter" if sample.strobes else ""
    return Checkup(
        f"{sample.identity}, {sample.fps:.0f} frames a second{strobing}",
        warnings=(*_of_settings(config, sample), *_of_picture(band, sample)),
    )


def _of_settings(config: CameraConfig, sample: Sample) -> Iterator[str]:
    usable = round(sample.fps / 2 if sample.strobes else sample.fps)
    if usable < MIN_FPS:
        yield (
            f"Only {usable} frames a second can be used, so the door answers slowly. Raise fps, "
            'or on USB try format = "MJPG". Many webcams also slow down in dim light.'
        )
    if config.driver == "v4l2" and config.source.startswith(("/dev/video", "/dev/v4l/by-id")):
        yield (
            f"{config.source} can be another camera after a reboot. Name it by its path under "
            "/dev/v4l/by-path."
        )


def _of_picture(band: Band, sample: Sample) -> Iterator[str]:
    if band == "nir" and lit_share(sample.image) < DARK_SHARE:
        yield (
            "The picture is dark. Stand in front of the camera and try again. If it stays dark, "
            "check the illuminator; some USB emitters fire at one size and rate only."
        )
    elif band == "nir" and colour(sample.image) >= CLEAR_COLOUR:
        yield (
            "The picture has colour. Either this is the colour camera, or it needs a filter that "
            "blocks visible light."
        )
    elif band == "vis" and not is_day(sample.image):
        yield "The picture is dark. Unless it is night, uncover the lens."
    elif band == "vis" and is_grey(sample.image):
        yield "The picture is grey. If this is the NIR camera, name it under [cameras.nir]."
