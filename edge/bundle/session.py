"""One loaded model: its input conventions, and its known-answer test."""

from __future__ import annotations

import cv2
import numpy as np
import onnxruntime

from edge.bundle.manifest import Input
from edge.errors import ModelError
from edge.values import Floats, Image

ANSWER_LENGTH = 32
# Rounding differs between processors by a few percent. A broken runtime is off by far more.
ANSWER_TOLERANCE = 0.15


class Model:
    def __init__(self, name: str, content: bytes, convention: Input) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._input_name = self._session.get_inputs()[0].name
        self._input = convention
        self.name = name

    def run(self, values: Floats) -> list[Floats]:
        """Raises on NaN, which would otherwise slip past every `score < limit` test."""
        feed = {self._input_name: np.ascontiguousarray(values, np.float32)}
        outputs: list[Floats] = self._session.run(None, feed)
        if not all(np.isfinite(output).all() for output in outputs):
            raise ModelError(f"The {self.name} model returned NaN. Reinstall the bundle.")
        return outputs

    def run_image(self, image: Image) -> list[Floats]:
        return self.run(to_tensor(image, self._input))

    def answer(self) -> Floats:
        """A sample of the output for a fixed pattern of waves."""
        *_, width = shape = self._input.shape
        rows, columns = np.divmod(np.arange(np.prod(shape)), width)
        waves = 0.5 + 0.25 * np.sin(columns / 5) + 0.25 * np.sin(rows / 7)
        pattern = self._input.low + waves * (self._input.high - self._input.low)
        flat = np.concatenate([output.ravel() for output in self.run(pattern.reshape(shape))])
        places = np.linspace(0, len(flat) - 1, min(len(flat), ANSWER_LENGTH)).astype(int)
        return np.asarray(flat[places])

    def gives(self, expected: list[float]) -> bool:
        answer = self.answer()
        allowed = ANSWER_TOLERANCE * max(float(np.linalg.norm(expected)), 1.0)
        return len(answer) == len(expected) and bool(np.linalg.norm(answer - expected) <= allowed)


def to_tensor(image: Image, convention: Input) -> Floats:
    """A BGR picture as the 1 x channels x height x width tensor that a model expects."""
    if convention.channels == "grey":
        planes = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[None]
    else:
        planes = image.transpose(2, 0, 1)[:: -1 if convention.channels == "rgb" else 1]
    tensor = np.ascontiguousarray(planes[None], np.float32)
    tensor *= (convention.high - convention.low) / 255
    tensor += convention.low
    return tensor
