"""One loaded model: its input conventions, and its known-answer test."""

from __future__ import annotations

import cv2
import numpy as np

from edge.bundle.manifest import Input
from edge.bundle.runtimes import open_session
from edge.errors import ModelError
from edge.values import Floats, Image, Runtime

ANSWER_LENGTH = 32
# Rounding differs between processors and formats by a few percent. Garbage is off by far more.
ANSWER_TOLERANCE = 0.15
# The ViT's verdict is its first value, and would be lost among its features. In log odds.
VERDICT_TOLERANCE = 0.75

_ORDERS = {"grey": cv2.COLOR_BGR2GRAY, "rgb": cv2.COLOR_BGR2RGB}


class Model:
    def __init__(
        self, name: str, content: bytes, convention: Input, runtime: Runtime = "onnx"
    ) -> None:
        self._session, self.input = open_session(content, runtime), convention
        self.name, self.runtime = name, runtime

    def run(self, values: Floats) -> list[Floats]:
        """Raises on NaN, which would otherwise slip past every `score < limit` test."""
        outputs = self._session.run(values)
        if not np.isfinite(np.concatenate(outputs, axis=None)).all():
            raise ModelError(f"The {self.name} model returned NaN. Reinstall the bundle.")
        return outputs

    def run_image(self, image: Image) -> list[Floats]:
        return self.run(to_tensor(image, self.input))

    def answer(self) -> Floats:
        """A sample of the output for a fixed pattern of waves."""
        *_, width = shape = self.input.shape
        rows, columns = np.divmod(np.arange(np.prod(shape)), width)
        waves = 0.5 + 0.25 * np.sin(columns / 5) + 0.25 * np.sin(rows / 7)
        pattern = self.input.low + waves * (self.input.high - self.input.low)
        flat = np.concatenate(self.run(pattern.reshape(shape)), axis=None)
        places = np.linspace(0, len(flat) - 1, min(len(flat), ANSWER_LENGTH)).astype(int)
        return np.asarray(flat[places])

    def gives(self, expected: list[float]) -> bool:
        answer = self.answer()
        allowed = ANSWER_TOLERANCE * max(float(np.linalg.norm(expected)), 1.0)
        if len(answer) != len(expected) or np.linalg.norm(answer - expected) > allowed:
            return False
        return self.name != "vit" or bool(abs(answer[0] - expected[0]) <= VERDICT_TOLERANCE)


def to_tensor(image: Image, convention: Input) -> Floats:
    """A BGR picture as 1 x channels x height x width. In memory its channels stay last."""
    if convention.channels in _ORDERS:
        image = cv2.cvtColor(image, _ORDERS[convention.channels])
    pixels = np.atleast_3d(image).astype(np.float32)
    if (convention.low, convention.high) != (0, 255):
        pixels *= (convention.high - convention.low) / 255
        pixels += convention.low
    return pixels.transpose(2, 0, 1)[None]
