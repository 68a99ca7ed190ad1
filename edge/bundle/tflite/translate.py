"""A float ONNX model as a quantized TFLite file. A picture goes in with its channels last."""

from __future__ import annotations

from collections.abc import Sequence

import onnx
from onnx import numpy_helper

from edge.bundle.manifest import Quantization
from edge.bundle.quantize import simplified
from edge.bundle.tflite.graph import Graph
from edge.bundle.tflite.layers import LAYERS
from edge.bundle.tflite.moves import MOVES
from edge.bundle.tflite.node import Node, Unsupported
from edge.errors import ModelError
from edge.values import Floats

# A constant with more values than this is a weight, and says nothing of any shape.
LARGEST_SHAPE = 64

_OPERATORS = LAYERS | MOVES


def to_tflite(content: bytes, shape: Sequence[int], quantization: Quantization) -> bytes:
    source, constants = _taken_apart(simplified(content, shape))
    graph = Graph(source, constants, quantization)
    name, is_picture = source.input[0].name, len(shape) == 4
    first = graph.writer.tensor(graph.shape(name, is_picture))
    graph.put(name, first, is_picture)
    for node in source.node:
        try:
            if node.op_type not in _OPERATORS:
                raise Unsupported("at all")
            graph.put(node.output[0], *_OPERATORS[node.op_type](Node(node, graph)))
        except Unsupported as error:
            raise ModelError(f"TFLite conversion does not know {node.op_type} {error}.") from error
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(
                f"TFLite conversion does not know this form of {node.op_type} ({node.name}). "
                "Export the model with opset 13 or later."
            ) from error
    return graph.writer.finish(first, [graph.get(output.name) for output in source.output])


def _taken_apart(model: onnx.ModelProto) -> tuple[onnx.GraphProto, dict[str, Floats]]:
    """The graph with each tensor's shape, and the constants. Finding shapes copies the graph."""
    constants = {item.name: numpy_helper.to_array(item) for item in model.graph.initializer}
    for item in model.graph.initializer:
        if constants[item.name].size > LARGEST_SHAPE:
            item.ClearField("raw_data")
    return onnx.shape_inference.infer_shapes(model).graph, constants
