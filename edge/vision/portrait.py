"""The one face in an enrolment photo."""

from __future__ import annotations

import cv2
import numpy as np

from edge.errors import InputError
from edge.values import Image, Reason
from edge.vision import quality
from edge.vision.align import tight_crop, wide_crop
from edge.vision.detect import Detector, Face, search_scale

# Finer than at the door. The second is searched only if no face shows, as in a full-length photo.
SEARCH_SIDE, SECOND_SEARCH_SIDE = 256, 720
# A face under this share of the subject's size is someone in the distance.
BYSTANDER_SIZE = 0.35
# Below this many pixels in the search, landmarks are too rough for a template kept for years.
CLOSER_LOOK_BELOW = 60
# Stricter than at the door. A face enlarged from 16 pixels is under it, and 99% of portraits over.
MIN_SHARPNESS = 0.2
TURNS, TURNED_CROP = (35, -35, 90, -90, 180), 96
CLEARER_BY = 0.005

_FIXES = {
    Reason.TOO_FAR: f"the face is under {quality.MIN_PIXELS} pixels. Use a closer or larger photo",
    Reason.OFF_CENTRE: "part of the face is cut off. Use a photo of the whole face",
    Reason.TOO_DARK: "the face is too dark. Take it again with more light",
    Reason.TOO_BRIGHT: "the face is overexposed. Take it again with less light",
    Reason.TURNED: "the face is turned or tilted. Use an upright photo, looking at the camera",
    Reason.BLURRED: "the face is blurred. Use a sharper photo",
    Reason.COVERED: "the face is covered, unclear or on its side. Use an upright, bare face",
}


def portrait_crop(image: Image, detector: Detector, label: str) -> Image:
    """The aligned face, or an error that says what is wrong with the photo called `label`."""
    image, face = only_face(image, detector, label)
    crop = tight_crop(image, face.landmarks)
    flaw = quality.flaw(face, image, crop, MIN_SHARPNESS) or _on_its_side(image, face, detector)
    if flaw:
        raise InputError(f"{label}: {_FIXES[flaw]}.")
    return crop


def only_face(image: Image, detector: Detector, label: str) -> tuple[Image, Face]:
    """With the part of the photo that its landmarks lie in."""
    faces = _clear_faces(detector.find(image, SEARCH_SIDE)) or _clear_faces(
        detector.find(image, SECOND_SEARCH_SIDE)
    )
    if not faces:
        raise InputError(f"{label}: no face found (0 faces). Use a clear, upright portrait.")
    if len(faces) > 1:
        raise InputError(f"{label}: {len(faces)} faces found. Crop it to the one person to enrol.")
    return _closer_look(image, faces[0], detector)


def _on_its_side(image: Image, face: Face, detector: Detector) -> Reason | None:
    """The detector draws upright landmarks even on such a face, but is surer once it is turned."""
    crop = wide_crop(image, face.landmarks, TURNED_CROP)

    def score(degrees: int) -> float:
        turn = cv2.getRotationMatrix2D((TURNED_CROP / 2, TURNED_CROP / 2), degrees, 1)
        turned = cv2.warpAffine(crop, turn, crop.shape[:2], borderMode=cv2.BORDER_REPLICATE)
        return max((found.score for found in detector.find(turned)), default=0)

    return Reason.TURNED if max(map(score, TURNS)) > score(0) + CLEARER_BY else None


def _clear_faces(faces: list[Face]) -> list[Face]:
    return [face for face in faces if face.box.size >= BYSTANDER_SIZE * faces[0].box.size]


def _closer_look(image: Image, face: Face, detector: Detector) -> tuple[Image, Face]:
    if face.box.size * search_scale(image, SEARCH_SIDE) >= CLOSER_LOOK_BELOW:
        return image, face
    centre, reach = np.array(face.box.centre), 1.5 * face.box.size
    left, top = np.maximum(centre - reach, 0).astype(int)
    right, bottom = (centre + reach).astype(int)
    region = image[top:bottom, left:right]
    again = detector.find(region, SEARCH_SIDE)
    return (region, again[0]) if again else (image, face)
