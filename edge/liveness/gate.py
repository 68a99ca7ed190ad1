"""The light gate. It only rejects: a face that passes must still convince the ViT."""

from __future__ import annotations

import cv2

from edge.bundle.loader import Bundle
from edge.bundle.manifest import GATE_ROLES, GateRole, ReflectanceFeatures
from edge.liveness import reflectance
from edge.liveness.texture import colour_features, grey_features
from edge.values import Floats, Image

SIZE = 64


def applies(role: GateRole, colour: bool) -> bool:
    return role != ("grey_texture" if colour else "colour_texture")


def gate_input(role: GateRole, features: ReflectanceFeatures | None, tight: Image) -> Floats:
    """`features` names the reflectance model's input; the texture models have no choice."""
    face = cv2.resize(tight, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    if role == "colour_texture":
        return colour_features(face)
    grey = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)
    return reflectance.FEATURES[features](grey) if features else grey_features(grey)


class Gate:
    """Whichever of the gate's models the bundle holds."""

    def __init__(self, bundle: Bundle) -> None:
        entries = bundle.manifest.models
        self._parts = [
            (role, entries[role].features, bundle.load(role), least)
            for role in GATE_ROLES
            if role in entries and (least := entries[role].reject_below) is not None
        ]

    def rejects(self, tight: Image, colour: bool) -> bool:
        return any(
            model.run(gate_input(role, features, tight)[None])[0].item() < least
            for role, features, model, least in self._parts
            if applies(role, colour)
        )
