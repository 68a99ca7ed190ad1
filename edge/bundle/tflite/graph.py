"""An ONNX graph half-way into TFLite: which tensor is where, and in which layout."""

from __future__ import annotations

import numpy as np
import onnx

from edge.bundle.manifest import Quantization
from edge.bundle.quantize import int8_rows, stays_float
from edge.bundle.tflite.writer import Writer
from edge.values import Floats

# ONNX keeps a picture's channels first, and TFLite's convolutions want them last.
TO_LAST, TO_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]
# A layer that sums fewer products than this is quicker in float, and far more exact.
LEAST_DYNAMIC_FAN_IN = 128


class Graph:
    def __init__(
        self, graph: onnx.GraphProto, constants: dict[str, Floats], quantization: Quantization
    ) -> None:
        self.writer, self._quantization = Writer(), quantization
        self.constants = constants
        self._shapes = {
            item.name: [side.dim_value for side in item.type.tensor_type.shape.dim]
            for item in (*graph.input, *graph.value_info, *graph.output)
        }
        self._made: dict[tuple[str, bool], int] = {}

    def shape(self, name: str, last: bool = False) -> list[int]:
        shape = list(self.constants[name].shape) if name in self.constants else self._shapes[name]
        return [shape[axis] for axis in TO_LAST] if last else shape

    def is_last(self, name: str) -> bool:
        """Whether it is to be had with its channels last."""
        return (name, True) in self._made

    def put(self, name: str, tensor: int, last: bool) -> None:
        self._made[name, last] = tensor

    def get(self, name: str, last: bool = False) -> int:
        if name in self.constants:
            value = self.constants[name].astype(np.float32)
            return self.writer.constant(_channels_last(value) if last else value)
        if (name, last) not in self._made:
            inputs = [
                self._made[name, not last],
                self.writer.integers(TO_LAST if last else TO_FIRST),
            ]
            self._made[name, last] = self.writer.add("TRANSPOSE", inputs, self.shape(name, last))
        return self._made[name, last]

    def weights(self, value: Floats, result: str) -> int:
        """As int8, with a scale for each row."""
        if stays_float(value.shape, self.shape(result)):
            return self.writer.constant(value)
        steps, scales = int8_rows(value)
        stored = self.writer.constant(steps, scales)
        if self._quantization == "fast" and value.size // len(scales) >= LEAST_DYNAMIC_FAN_IN:
            return stored
        return self.writer.add("DEQUANTIZE", [stored], value.shape)


def _channels_last(value: Floats) -> Floats:
    return np.asarray(value.reshape((1,) * (4 - value.ndim) + value.shape).transpose(TO_LAST)[0])
