"""Telling which of the cameras that were found is NIR, and which is visible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from edge.capture.colour import CLEAR_COLOUR, colour, is_grey, is_purple, lit_share
from edge.capture.health import DARK_SHARE
from edge.config.cameras import CameraConfig
from edge.operations.init.cameras import Found
from edge.values import BANDS, Band
from edge.vision.light import is_day

# Colour sensors that libcamera never tunes for NIR by itself.
_NOIR_TUNED = ("imx219", "imx477", "imx708", "imx708_wide", "ov5647")


@dataclass(frozen=True)
class Choice:
    config: CameraConfig
    identity: str
    band: Band | None
    """None for a camera that is left out."""
    why: str


def choose_bands(found: Sequence[Found]) -> list[Choice]:
    """At most one camera for each band. A guess is never written as a setting."""
    verdicts = [_alone(camera) for camera in found]
    if len(found) == len(BANDS):
        verdicts = [_beside(found[n], verdicts[n], verdicts[1 - n][0]) for n in (0, 1)]
    choices: list[Choice] = []
    for camera, (band, why) in zip(found, verdicts, strict=True):
        if band and any(choice.band == band for choice in choices):
            band, why = None, f"{why}, but another camera is {band} already"
        choices.append(Choice(_settings(camera, band), camera.sample.identity, band, why))
    return choices


def _alone(camera: Found) -> tuple[Band | None, str]:
    sample = camera.sample
    is_lit, has_colour = lit_share(sample.image) >= DARK_SHARE, colour(sample.image) >= CLEAR_COLOUR
    signs: tuple[tuple[Band | None, bool, str], ...] = (
        ("nir", camera.config.format == "GREY", "its format is grey"),
        # Not "IR": a USB module may give both of its halves one name.
        ("nir", "noir" in sample.identity.lower(), "its name says so"),
        ("vis", is_day(sample.image) and has_colour, "its picture has colour"),
        ("nir", sample.strobes, "its emitter strobes"),
        ("nir", is_lit and is_grey(sample.image), "its picture is pure grey"),
        ("nir", is_lit and is_purple(sample.image), "its picture has infrared's purple cast"),
        (None, not is_day(sample.image), "its picture is too dark to tell"),
        (None, True, "its picture has too little colour to tell"),
    )
    return next((band, why) for band, holds, why in signs if holds)


def _beside(
    camera: Found, own: tuple[Band | None, str], other: Band | None
) -> tuple[Band | None, str]:
    if own[0] is None and other == "nir":
        return "vis", "the other camera is NIR"
    if own[0] is None and other == "vis" and lit_share(camera.sample.image) < DARK_SHARE:
        return "nir", "it is blind to the light that the other camera sees"
    return own


def _settings(camera: Found, band: Band | None) -> CameraConfig:
    config, model = camera.config, camera.sample.identity.split()[0]
    if config.driver == "picamera2" and band == "nir" and model in _NOIR_TUNED:
        return config.model_copy(update={"tuning": f"{model}_noir.json"})
    if config.driver == "v4l2" and band == "vis":
        # The slower default spares the processor. An emitter may fire at its own rate only.
        return CameraConfig(**config.model_dump(exclude_unset=True, exclude={"fps"}))
    return config
