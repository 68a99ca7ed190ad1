"""The NIR simulator's settings, and the families that they are drawn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

Family = Mapping[str, tuple[float, float]]
"""The span of each setting. One that is left out keeps its default, which does nothing."""


@dataclass(frozen=True)
class Look:
    """One camera, lamp and complexion. Lengths are in eye distances, and white is 1."""

    red: float = 1.0
    """The red channel's share. Past 1 it extrapolates beyond red."""
    gamma: float = 1.0
    floor: float = 0.0
    """How light black turns."""
    smoothing: float = 0.0
    """The largest step in brightness that light scattered under the skin wipes out."""
    lips: float = 0.0
    """How far what is redder than the skin fades into it."""
    pigment: float = 0.0
    """The same for what is darker than the skin around it: brows, stubble and eye sockets."""
    iris: float = 0.0
    """How far the iris and the white of the eye meet. Past 1 they change places."""
    pupil: float = 0.0
    """Its glow, from a lamp on the lens's axis. Under 0 it is dark."""
    pupil_size: float = 0.045
    dye: float = 0.0
    """How far hair and cloth take one shade, whatever their colour."""
    ambient: float = 0.0
    """How far the photo's own light and shade are evened out."""
    falloff: float = 0.0
    lamp_across: float = 0.0
    lamp_down: float = 0.0
    """Where the lamp is aimed."""
    behind: float = 1.0
    """The light that reaches the background."""
    exposure: float = 0.65
    contrast: float = 1.0
    softness: float = 0.0
    sharpening: float = 0.0
    noise: float = 0.0

    @staticmethod
    def draw(family: Family, rng: np.random.Generator) -> Look:
        return Look(**{name: rng.uniform(*span) for name, span in family.items()})


# For whole scenes, whose camera is simulated apart. Liveness is trained on these.
MILD: Family = {
    "red": (0.6, 1.1),
    "gamma": (0.45, 0.9),
    "smoothing": (0.02, 0.1),
    "floor": (0.0, 0.25),
    "ambient": (0.1, 0.6),
    "behind": (0.1, 0.95),
    "falloff": (0.05, 0.4),
    "exposure": (0.5, 0.78),
    "pupil": (0.0, 0.4),
    "pupil_size": (0.03, 0.06),
}

# The matcher is trained, and its thresholds are set, on these.
WIDE: Family = {
    "red": (0.6, 1.15),
    "gamma": (0.45, 1.0),
    "floor": (0.0, 0.25),
    "smoothing": (0.0, 0.07),
    "lips": (0.3, 1.0),
    "pigment": (0.0, 0.6),
    "iris": (0.2, 1.1),
    "pupil": (-0.4, 0.5),
    "pupil_size": (0.03, 0.06),
    "dye": (0.0, 0.6),
    "ambient": (0.2, 0.8),
    "falloff": (0.05, 0.45),
    "lamp_across": (-0.3, 0.3),
    "lamp_down": (-0.4, 0.3),
    "behind": (0.15, 1.0),
    "exposure": (0.45, 0.8),
    "contrast": (0.7, 1.3),
    "softness": (0.0, 0.016),
    "sharpening": (0.0, 1.6),
    "noise": (0.0, 0.008),
}

# FOR TESTING ONLY, and never to be changed: a longer wavelength, a lamp mounted low and a noisier
# sensor. These five settings lie wholly outside what training sees.
RESERVED: Family = {
    **WIDE,
    "red": (1.15, 1.3),
    "pigment": (0.6, 0.7),
    "dye": (0.6, 0.8),
    "lamp_down": (0.3, 0.7),
    "noise": (0.008, 0.012),
}
