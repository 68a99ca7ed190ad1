"""Whether a face can be judged at all. A refusal is a hint, never evidence of an attack."""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Floats, Image, Reason
from edge.vision.align import TEMPLATE, similarity
from edge.vision.detect import Face

MIN_PIXELS = 60
# Of the frame's shorter side: about 1.5 m from a camera that sees 60 degrees across.
MIN_SHARE = 0.13
# Detection is only good to about 10% in size, so the nearer of two such faces is a guess.
RIVAL_SIZE = 0.88
# The nose's offset from the middle of the face, in eye distances and in eye-to-mouth heights.
MAX_YAW = 0.55
PITCH_RANGE = (-0.2, 0.3)
MAX_ROLL_DEGREES = 35
MIN_SCORE = 0.8
MIN_BRIGHTNESS = 28
MAX_BURNT_SHARE = 0.6
# Webcam faces measure 0.2 to 0.45, and the same faces blurred by 3 px in 112 measure under 0.16.
MIN_SHARPNESS = 0.165

_INNER_FACE = np.s_[30:106, 24:88]


def is_near(face: Face, image: Image) -> bool:
    return face.box.size >= max(MIN_PIXELS, MIN_SHARE * min(image.shape[:2]))


def has_rival(faces: list[Face]) -> bool:
    """`faces` is ordered nearest first."""
    return len(faces) > 1 and faces[1].box.size >= RIVAL_SIZE * faces[0].box.size


def flaw(face: Face, image: Image, tight: Image, sharpness: float = MIN_SHARPNESS) -> Reason | None:
    """The first thing wrong with the face's size, place, exposure, pose or sharpness."""
    grey = cv2.cvtColor(tight[_INNER_FACE], cv2.COLOR_BGR2GRAY)
    in_view = (face.landmarks >= 0).all() and (face.landmarks < image.shape[1::-1]).all()
    checks = (
        (Reason.TOO_FAR, face.box.size >= MIN_PIXELS),
        (Reason.OFF_CENTRE, in_view),
        (Reason.TOO_DARK, grey.mean() >= MIN_BRIGHTNESS),
        (Reason.TOO_BRIGHT, (grey > 250).mean() <= MAX_BURNT_SHARE),
        (Reason.TURNED, _faces_the_camera(face.landmarks)),
        (Reason.BLURRED, _sharpness(grey) >= sharpness),
        (Reason.COVERED, face.score >= MIN_SCORE),
    )
    return next((reason for reason, passed in checks if not passed), None)


def _faces_the_camera(landmarks: Floats) -> bool:
    turn = similarity(landmarks, TEMPLATE)[:, :2]
    left_eye, right_eye, nose, left_lip, right_lip = landmarks @ turn.T
    eyes, mouth = (left_eye + right_eye) / 2, (left_lip + right_lip) / 2
    across, down = nose - (eyes + mouth) / 2
    height = mouth[1] - eyes[1]
    return bool(
        abs(across) <= MAX_YAW * (right_eye[0] - left_eye[0])
        and PITCH_RANGE[0] * height <= down <= PITCH_RANGE[1] * height
        and abs(np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))) <= MAX_ROLL_DEGREES
    )


def _sharpness(grey: Image) -> float:
    """Fine detail over coarse detail. As a ratio it holds for dim light, dark skin and NIR."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)
    fine, coarse = (smooth - cv2.GaussianBlur(smooth, (0, 0), sigma) for sigma in (1.5, 6))
    return float(fine.std() / (coarse.std() + 1e-3))
