"""A colour picture as an active near-infrared camera might see the scene. Simulated."""

from __future__ import annotations

import cv2
import numpy as np

from edge.simulate.canvas import blur, eye_distance, face_grid, spread, to_bytes, to_float
from edge.simulate.nir_looks import MILD, Family, Look
from edge.values import Floats, Image


def to_nir(image: Image, eyes: Floats, rng: np.random.Generator, family: Family = MILD) -> Image:
    """`eyes` holds the x and y of the two eyes."""
    look, unit = Look.draw(family, rng), eye_distance(eyes)
    across, down = face_grid(image, eyes)
    face = np.exp(-((across / 0.8) ** 2) - (down - 0.4) ** 2)
    grey = _reflectance(to_float(image), face, unit, look)
    grey = _fade_pigment(grey, unit, look)
    grey = _blend(grey, _mean(grey, face), look.dye * _outside_the_face(across, down))
    grey = _even_out_ambient_light(grey, unit, look) * _illuminator(across, down, look)
    grey = grey * (look.exposure / max(_mean(grey, face), 0.02))
    for x, y in ((eyes - eyes.mean(axis=0)) / unit).tolist():
        grey = _eye(grey, across - x, down - y, look)
    return to_bytes(spread(_sensor(grey, unit, look, rng)))


def _reflectance(picture: Floats, face: Floats, unit: float, look: Look) -> Floats:
    """Red is nearest to infrared. Blood and melanin absorb little there, and skin is smooth."""
    weights = np.array([[0.3 * (1 - look.red), 0.7 * (1 - look.red), look.red]])
    grey = cv2.transform(picture, weights).clip(0, 1)
    if look.lips:
        redness = blur((picture[..., 2] - picture[..., 1]) / (picture[..., 2] + 0.1), unit / 40)
        lips = np.clip((redness - _mean(redness, face)) / 0.12, 0, 1)
        grey = _blend(grey, np.maximum(grey, blur(grey, unit / 5)), look.lips * lips)
    smooth = cv2.bilateralFilter(cv2.pow(grey, look.gamma), 5, look.smoothing + 1e-3, unit / 15)
    return np.asarray(look.floor + (1 - look.floor) * smooth, np.float32)


def _fade_pigment(grey: Floats, unit: float, look: Look) -> Floats:
    """Dark patches are lifted towards the skin around them, and keep their finest lines."""
    if not look.pigment:
        return grey
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(unit / 6) + 1,) * 2)
    patches = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, brush)
    return np.asarray(grey + look.pigment * blur(patches, unit / 30), np.float32)


def _outside_the_face(across: Floats, down: Floats) -> Floats:
    return np.asarray(np.clip((np.hypot(across / 1.1, (down - 0.4) / 1.5) - 0.9) / 0.4, 0, 1))


def _even_out_ambient_light(grey: Floats, unit: float, look: Look) -> Floats:
    """The lamp is beside the lens, so the photo's own side light and shadows fade."""
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    ambient = cv2.resize(blur(small, unit / 8), grey.shape[::-1])
    return np.asarray(grey / cv2.pow(ambient + 0.05, look.ambient), np.float32)


def _illuminator(across: Floats, down: Floats, look: Look) -> Floats:
    """Brightest where the face points at the lamp, and weak on whatever lies behind the person."""
    head = np.hypot(across / 1.45, (down - 0.1) / 2.0)
    shoulders = np.hypot(across / 3.2, (down - 4.6) / 2.8)
    person = np.clip((1.2 - np.minimum(head, shoulders)) / 0.35, 0, 1)
    off_aim = np.hypot((across - look.lamp_across) / 1.45, (down - 0.1 - look.lamp_down) / 2.0)
    curve = 1 - look.falloff * np.minimum(off_aim, 1) ** 2
    return np.asarray(curve * (look.behind + (1 - look.behind) * person), np.float32)


def _eye(grey: Floats, across: Floats, down: Floats, look: Look) -> Floats:
    """Every iris is light in infrared, and the white of the eye is no brighter than skin."""
    opening = np.exp(-(((across / 0.17) ** 2 + (down / 0.06) ** 2) ** 2))
    grey = _blend(grey, (_mean(grey, opening) + look.exposure) * 0.45, look.iris * opening)
    pupil = np.exp(-(across**2 + down**2) / look.pupil_size**2)
    return np.asarray(grey + look.pupil * pupil, np.float32)


def _sensor(grey: Floats, unit: float, look: Look, rng: np.random.Generator) -> Floats:
    grey = blur(look.exposure + look.contrast * (grey - look.exposure), look.softness * unit)
    grey = grey + look.sharpening * (grey - blur(grey, unit / 30))
    return np.asarray(grey + look.noise * rng.standard_normal(grey.shape, np.float32))


def _blend(grey: Floats, towards: Floats | float, share: Floats) -> Floats:
    return np.asarray(grey + share * (towards - grey), np.float32)


def _mean(grey: Floats, weights: Floats) -> float:
    return float((grey * weights).sum() / (weights.sum() + 1e-6))
