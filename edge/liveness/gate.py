"""The light gate. It only rejects: a face that passes must still convince the ViT."""

from __future__ import annotations

from typing import Literal

import cv2

from edge.bundle.loader import Bundle
from edge.liveness.reflectance import dog_spectrum
from edge.liveness.texture import colour_features, grey_features
from edge.values import Floats, Image

SIZE = 64
GateRole = Literal["reflectance", "colour_texture", "grey_texture"]
GATE_ROLES: tuple[GateRole, ...] = ("reflectance", "colour_texture", "grey_texture")


def gate_features(tight: Image, colour: bool) -> dict[GateRole, Floats]:
    """The input of each gate model that applies to this face."""
    face = cv2.resize(tight, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)
    if colour:
        return {"reflectance": dog_spectrum(grey), "colour_texture": colour_features(face)}
    return {"reflectance": dog_spectrum(grey), "grey_texture": grey_features(grey)}


class Gate:
    def __init__(self, bundle: Bundle) -> None:
        self._models = {role: bundle.load(role) for role in GATE_ROLES}
        self._least = {role: getattr(bundle.manifest.thresholds, role) for role in GATE_ROLES}

    def rejects(self, tight: Image, colour: bool) -> bool:
        return any(
            self._models[role].run(features[None])[0].item() < self._least[role]
            for role, features in gate_features(tight, colour).items()
        )
