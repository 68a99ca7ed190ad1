"""What both formats' quantizers share."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence

import numpy as np
import onnx
import onnxruntime
from onnx import version_converter

from edge.values import Floats

GELU_OPSET = 20
LEAST_WEIGHTS, LARGEST_HEAD = 2048, 200_000


def simplified(content: bytes, shape: Sequence[int]) -> onnx.ModelProto:
    """For one size of input, with constants worked out and batch norms folded."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.add_session_config_entry("session.disable_prepacking", "1")
    # Through files, so that few copies of the weights are in memory at once.
    with tempfile.TemporaryDirectory() as scratch:
        sized, options.optimized_model_filepath = f"{scratch}/sized.onnx", f"{scratch}/simple.onnx"
        onnx.save(_sized(content, shape), sized)
        onnxruntime.InferenceSession(sized, options, ["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)


def _sized(content: bytes, shape: Sequence[int]) -> onnx.ModelProto:
    model = onnx.load_from_string(content)
    opset = max((each.version for each in model.opset_import if not each.domain), default=0)
    if opset < GELU_OPSET and any(node.op_type in ("Erf", "Softmax") for node in model.graph.node):
        # Then GELU folds into one operator, and Softmax has its present meaning.
        model = version_converter.convert_version(model, GELU_OPSET)
    graph, weights = model.graph, {item.name for item in model.graph.initializer}
    # Old exporters list the weights as inputs, which keeps them from being folded.
    for item in [item for item in graph.input if item.name in weights]:
        graph.input.remove(item)
    for side, length in zip(graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
        side.dim_value = length
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    del graph.value_info[:]
    return model


def int8_rows(
    weight: Floats, most: int = 127, least_scale: Floats | float = 0
) -> tuple[Floats, Floats]:
    """Steps from -`most` to `most`, and the size of a step in each row."""
    rows = weight.reshape(len(weight), -1)
    largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))
    scales = np.maximum(largest / most, least_scale + 1e-12).astype(np.float32)
    steps = rows / scales[:, None]
    return np.rint(steps, out=steps).astype(np.int8).reshape(weight.shape), scales


def stays_float(weight: Sequence[int], result: Sequence[int]) -> bool:
    """A tiny layer, or a small matrix that is applied once. int8 would only blunt them."""
    return math.prod(weight) < (LARGEST_HEAD if result[:-1] == [1] else LEAST_WEIGHTS)
