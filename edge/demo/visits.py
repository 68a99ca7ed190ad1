"""The demo's simulated visits, made from two public-domain portraits that no model has seen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edge.capture.photos import read_photo
from edge.simulate.attack import Medium, Outline, hold_up
from edge.simulate.camera import add_noise
from edge.simulate.nir import to_nir
from edge.simulate.people import COLLINS, HOPPER
from edge.values import Band, Floats, Image
from edge.vision.align import similarity
from edge.vision.detect import Detector
from edge.vision.light import as_grey

ENROLLED, ENROLLED_NAME = COLLINS, "Eileen Collins"

FRAMES = 12
FRAME_SIZE = (640, 480)
# The NIR camera sits beside the visible one.
PARALLAX_PX = 14


@dataclass(frozen=True)
class Script:
    label: str
    portrait: Path
    dark: bool
    medium: Medium | None
    should_open: bool


SCRIPTS = (
    Script("Enrolled, by day", ENROLLED, False, None, True),
    Script("Enrolled, in the dark", ENROLLED, True, None, True),
    Script("A stranger", HOPPER, False, None, False),
    Script("Her photo on a phone", ENROLLED, False, "screen", False),
    Script("Her photo, printed", ENROLLED, False, "print", False),
)


def act_out(script: Script, detector: Detector) -> Iterator[dict[Band, Image]]:
    """The two cameras' frames of one visit, with the sway and noise of real ones."""
    rng = np.random.default_rng(0)
    visible, eyes = _framed(read_photo(script.portrait), detector, 56 if script.medium else 72)
    nir = to_nir(visible, eyes, rng)
    if script.medium:
        room, outline = _room(), Outline(1.9, 2.3, 1.9, 3.0)
        # A screen gives off no infrared, so to that camera it is a dark slab.
        in_nir = as_grey(visible) if script.medium == "print" else np.zeros_like(visible)
        nir = as_grey(hold_up(in_nir, eyes, room, script.medium, outline, np.random.default_rng(1)))
        visible = hold_up(visible, eyes, room, script.medium, outline, np.random.default_rng(1))
    if script.dark:
        visible = visible // 24
    for _ in range(FRAMES):
        sway = rng.normal(0, 2, 2)
        yield {
            "vis": add_noise(_shifted(visible, sway), 2, rng),
            "nir": add_noise(_shifted(nir, sway + np.array([PARALLAX_PX, 0])), 2, rng),
        }


def _framed(portrait: Image, detector: Detector, eye_distance: float) -> tuple[Image, Floats]:
    """The portrait as a camera frame, and where its eyes now are."""
    eyes = np.array([[320 - eye_distance / 2, 180], [320 + eye_distance / 2, 180]])
    matrix = similarity(detector.find(portrait)[0].landmarks[:2], eyes)
    return cv2.warpAffine(portrait, matrix, FRAME_SIZE, borderMode=cv2.BORDER_REFLECT), eyes


def _shifted(image: Image, offset: Floats) -> Image:
    matrix = np.column_stack([np.eye(2), offset])
    return cv2.warpAffine(image, matrix, FRAME_SIZE, borderMode=cv2.BORDER_REPLICATE)


def _room() -> Image:
    """A plain wall, lit from above."""
    corners = np.array([[[170, 176, 180], [150, 160, 168]], [[96, 104, 112], [84, 90, 100]]])
    return cv2.resize(corners.astype(np.uint8), FRAME_SIZE)
