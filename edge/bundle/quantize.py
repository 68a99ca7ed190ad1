"""What both formats' quantizers share."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from edge.values import Floats

LARGEST_HEAD = 200_000


def simplified(content: bytes, shape: Sequence[int]) -> onnx.ModelProto:
    """For one size of input, with constants worked out and batch norms folded."""
    model = onnx.load_from_string(content)
    graph, weights = model.graph, {item.name for item in model.graph.initializer}
    # Old exporters list the weights as inputs, which keeps them from being folded.
    for item in [item for item in graph.input if item.name in weights]:
        graph.input.remove(item)
    for side, length in zip(graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
        side.dim_value = length
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    del graph.value_info[:]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    with tempfile.TemporaryDirectory() as scratch:
        options.optimized_model_filepath = str(Path(scratch, "simplified.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)


def int8_rows(
    weight: Floats, most: int = 127, least_scale: Floats | float = 0
) -> tuple[Floats, Floats]:
    """Steps from -`most` to `most`, and the size of a step in each row."""
    rows = weight.reshape(len(weight), -1)
    scales = np.maximum(np.abs(rows).max(axis=1) / most, least_scale + 1e-12).astype(np.float32)
    return np.rint(rows / scales[:, None]).astype(np.int8).reshape(weight.shape), scales


def is_head(weight: Sequence[int], result: Sequence[int]) -> bool:
    """A small matrix that is applied once. In int8 it would save no time, and blunt the answer."""
    return math.prod(weight) <= LARGEST_HEAD and result[:-1] == [1]
