"""A float ONNX model as a quantized TFLite file. A picture goes in with its channels last."""

from __future__ import annotations

from collections.abc import Sequence

import onnx

from edge.bundle.manifest import Quantization
from edge.bundle.quantize import simplified
from edge.bundle.tflite.graph import Graph
from edge.bundle.tflite.layers import LAYERS, Node, Unsupported
from edge.errors import ModelError


def to_tflite(content: bytes, shape: Sequence[int], quantization: Quantization) -> bytes:
    source = onnx.shape_inference.infer_shapes(simplified(content, shape)).graph
    graph, name, is_picture = Graph(source, quantization), source.input[0].name, len(shape) == 4
    first = graph.writer.tensor(graph.shape(name, is_picture))
    graph.put(name, first, is_picture)
    for node in source.node:
        try:
            if node.op_type not in LAYERS:
                raise Unsupported("at all")
            graph.put(node.output[0], *LAYERS[node.op_type](Node(node, graph)))
        except Unsupported as error:
            raise ModelError(f"TFLite conversion does not know {node.op_type} {error}.") from error
    return graph.writer.finish(first, [graph.get(output.name) for output in source.output])
