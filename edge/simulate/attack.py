"""A simulated attack: a picture held up on a screen or on paper, in front of a backdrop."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from edge.simulate import media
from edge.simulate.canvas import blur, eye_distance, face_grid, spread, to_bytes, to_float
from edge.values import Floats, Image

Medium = Literal["screen", "print"]
Grid = tuple[Floats, Floats]


@dataclass(frozen=True)
class Outline:
    """How far the shown picture reaches, in eye distances from between the eyes."""

    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def random(rng: np.random.Generator) -> Outline:
        """Mostly with all edges near the face, and sometimes with few or none in view."""
        spare = rng.uniform(0, [1.7, 1.6, 1.7, 2.0]) * rng.choice([0.45, 1.0])
        far = rng.random(4) < rng.choice([0.0, 0.4, 0.85], p=[0.5, 0.3, 0.2])
        return Outline(*(np.array([1.25, 1.6, 1.25, 2.1]) + spare + 4 * far).tolist())

    def faults(self, rng: np.random.Generator) -> float:
        """From 0 to 1. A picture may be faultless only if a wide crop shows two of its edges."""
        near_edges = sum(reach < 2.7 for reach in astuple(self))
        return rng.uniform(0, 1) if near_edges >= 2 else rng.uniform(0.7, 1)

    def outside(self, across: Floats, down: Floats) -> tuple[Floats, Floats]:
        """Each pixel's distance beyond the sides, and beyond the top or bottom."""
        return (
            np.maximum(-self.left - across, across - self.right),
            np.maximum(-self.top - down, down - self.bottom),
        )


class _Sheet(NamedTuple):
    medium: Medium
    outline: Outline
    faults: float


def hold_up(
    image: Image,
    eyes: Floats,
    backdrop: Image,
    medium: Medium,
    outline: Outline,
    rng: np.random.Generator,
) -> Image:
    """The result has the size of `image`, and its face stays where it was."""
    sheet = _Sheet(medium, outline, outline.faults(rng))
    return _scene(image, eyes, backdrop, sheet, rng)[0]


def hold_up_at_random(
    image: Image, eyes: Floats, backdrop: Image, rng: np.random.Generator, growth: float = 1.0
) -> tuple[Image, Image]:
    """The scene, and a mask that is white where the screen or the paper covers it.

    `growth` moves the edges out, for a crop that reaches that much further.
    """
    medium: Medium = "screen" if rng.random() < 0.5 else "print"
    outline = Outline.random(rng)
    larger = Outline(*(growth * reach for reach in astuple(outline)))
    scene, cover = _scene(image, eyes, backdrop, _Sheet(medium, larger, outline.faults(rng)), rng)
    return scene, to_bytes(cover)


def _scene(
    image: Image, eyes: Floats, backdrop: Image, shown: _Sheet, rng: np.random.Generator
) -> tuple[Image, Floats]:
    (across, down), (medium, outline, faults) = face_grid(image, eyes), shown
    make = _screen if medium == "screen" else _paper
    sheet, cover = make(to_float(image), (across, down), outline, faults, rng)
    if rng.random() < 0.4 * faults:
        sheet = sheet + media.glare(across, down, rng)
    size, tilt = image.shape[1::-1], _tilt(eyes, rng)
    sheet = cv2.warpPerspective(sheet, tilt, size, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpPerspective(cover, tilt, size, borderMode=cv2.BORDER_REPLICATE)
    behind = to_float(cv2.resize(backdrop, size)) * rng.uniform(0.55, 1.3)
    scene = behind + (sheet - behind) * spread(blur(cover, rng.uniform(0.4, 1.0)))
    for side in (-outline.left - 0.6, outline.right + 0.6):
        if rng.random() < 0.35:
            _draw_fingers(scene, eyes, side, rng)
    return to_bytes(scene), cover


def _screen(
    picture: Floats, grid: Grid, outline: Outline, faults: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The screen's picture, and the mask of what it covers."""
    beyond_x, beyond_y = outline.outside(*grid)
    sheet = picture + faults * (media.on_screen(picture, *grid, rng) - picture)
    # An app's bars above and below the photo, then the bezel with its round corners.
    bar = rng.uniform(0.2, 1.5) if rng.random() < 0.5 else 0.0
    sheet[beyond_y.ravel() > 0] = rng.choice([0.06, 0.15, 0.95])
    corner = rng.uniform(0.05, 0.5)
    past_x, past_y = np.maximum(beyond_x + corner, 0), np.maximum(beyond_y - bar + corner, 0)
    beyond = np.hypot(past_x, past_y) - corner
    sheet[beyond > 0] = rng.uniform(0.02, 0.2)
    return sheet, (beyond < rng.uniform(0.05, 0.4)).astype(np.float32)


def _paper(
    picture: Floats, grid: Grid, outline: Outline, faults: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    across, down = grid
    bend_x, bend_y = rng.normal(0, 0.02, 2).tolist()
    beyond = np.maximum(*outline.outside(across + bend_x * down**2, down + bend_y * across**2))
    picture[beyond > 0] = rng.uniform(0.7, 1)
    margin = rng.uniform(0.1, 0.7) if rng.random() < 0.45 else 0.0
    sheet = picture + faults * (media.on_paper(picture, across, rng) - picture)
    return sheet, (beyond < margin).astype(np.float32)


def _tilt(eyes: Floats, rng: np.random.Generator) -> Floats:
    """A turn and a little perspective, about the middle of the face."""
    unit = eye_distance(eyes)
    x, y = eyes.mean(axis=0) + np.array([0, unit / 2])
    to_picture = np.array([[unit, 0, x], [0, unit, y], [0, 0, 1]])
    turn, (lean_x, lean_y) = rng.normal(0, 0.04), rng.normal(0, 0.025, 2)
    tilt = np.array([[1, -turn, 0], [turn, 1, 0], [lean_x, lean_y, 1]])
    return np.asarray(to_picture @ tilt @ np.linalg.inv(to_picture))


def _draw_fingers(scene: Floats, eyes: Floats, side: float, rng: np.random.Generator) -> None:
    unit, (x, y) = eye_distance(eyes), eyes.mean(axis=0)
    skin, top = np.array([0.68, 0.72, 0.92]) * rng.uniform(0.25, 0.95), rng.uniform(-0.5, 2)
    for finger in range(rng.integers(1, 5)):
        centre = (int(x + side * unit), int(y + (top + 0.55 * finger) * unit))
        length, angle = rng.uniform(0.6, 1.0), rng.uniform(-30, 30)
        # Brighter towards the middle, so that it looks round.
        for inset in (0.0, 0.06, 0.12, 0.2):
            axes = (int((length - inset) * unit), int((0.32 - inset) * unit))
            cv2.ellipse(scene, centre, axes, angle, 0, 360, (skin * (0.6 + 2 * inset)).tolist(), -1)
