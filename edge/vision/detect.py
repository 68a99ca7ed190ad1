"""Faces and their five landmarks, from YuNet."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from edge.bundle.session import Model
from edge.values import Box, Floats, Image

STRIDES = (8, 16, 32)
# A face near enough to decide on is still 35 px wide when the frame is shrunk to this.
SEARCH_SIDE = 320
MIN_SCORE = 0.6
MAX_OVERLAP = 0.3


@dataclass(frozen=True)
class Face:
    box: Box
    landmarks: Floats
    """Five points, x and y: the eyes, the nose and the corners of the mouth, left to right."""
    score: float


class Detector:
    def __init__(self, model: Model) -> None:
        self._model = model

    def find(self, image: Image, side: int = SEARCH_SIDE) -> list[Face]:
        """Every face, nearest first. The picture is searched at `side` pixels or fewer."""
        scale = min(1.0, side / max(image.shape[:2]))
        small = shrink(image, scale)
        height, width = small.shape[:2]
        padded = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        outputs = self._model.run_image(padded)
        faces = [
            face
            for level, stride in enumerate(STRIDES)
            for face in _decode(outputs[level::3], padded.shape[1] // stride, stride / scale)
        ]
        return sorted(_without_overlaps(faces), key=lambda face: -face.box.size)


def shrink(image: Image, scale: float) -> Image:
    if scale >= 1:
        return image
    size = [max(1, round(length * scale)) for length in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _decode(outputs: list[Floats], columns: int, cell_size: float) -> list[Face]:
    classes, objects, boxes, points = (output[0] for output in outputs)
    scores = np.sqrt((classes * objects).clip(0, 1)).ravel()
    faces = []
    for index in np.flatnonzero(scores >= MIN_SCORE):
        cell = np.array([index % columns, index // columns], np.float32)
        size = np.exp(boxes[index, 2:]) * cell_size
        corner = (cell + boxes[index, :2]) * cell_size - size / 2
        landmarks = (points[index].reshape(5, 2) + cell) * cell_size
        faces.append(Face(Box(*corner.tolist(), *size.tolist()), landmarks, float(scores[index])))
    return faces


def _without_overlaps(faces: list[Face]) -> list[Face]:
    boxes = [(face.box.left, face.box.top, face.box.width, face.box.height) for face in faces]
    kept = cv2.dnn.NMSBoxes(boxes, [face.score for face in faces], 0.0, MAX_OVERLAP)
    return [faces[index] for index in kept]
