"""SFace rebuilt for ONNX Runtime: folded batch norms, cheap PReLU, and int8 past the first layers.

The published graph is a plain chain of convolution, batch norm and PReLU, then one matrix. It is
read into that form and written out again, which is shorter than patching it node by node.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.bundle.graph import RUNTIME_DOMAIN, GraphBuilder
from edge.bundle.quantize import int8_rows
from edge.values import Floats

# Nearly all of the int8 error arises in the first five convolutions.
FLOAT_LAYERS = 5
# x86 chips without VNNI add two 8-bit products in 16 bits, which overflows past 7-bit weights.
WEIGHT_STEPS = 63

Range = tuple[float, float]


@dataclass(frozen=True)
class _Layer:
    weight: Floats
    bias: Floats
    slope: Floats
    attributes: dict[str, Any]


@dataclass(frozen=True)
class _Quantized:
    """A uint8 tensor, and what it takes to read it."""

    name: str
    scale: float
    zero: int

    def inputs(self, graph: GraphBuilder) -> list[str]:
        return [self.name, *_grid(graph, self.scale, self.zero)]


def rebuild_float(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same function in float. Outputs: the embedding, then each convolution's result."""
    graph, layers, matrix, bias = _read(model)
    x, taps = _normalised_input(graph, model), []
    for layer in layers:
        taps.append(_float_conv(graph, x, layer))
        x = _float_prelu(graph, taps[-1], layer.slope)
    flat = graph.add("Flatten", [x])
    return graph.model([graph.add("Gemm", [flat, matrix, bias], transB=1), *taps])


def rebuild_int8(model: onnx.ModelProto, ranges: Sequence[Range]) -> onnx.ModelProto:
    """`ranges` holds the span of each convolution's result, as measured on real faces."""
    graph, layers, matrix, bias = _read(model)
    x = _normalised_input(graph, model)
    for layer in layers[:FLOAT_LAYERS]:
        x = _float_prelu(graph, _float_conv(graph, x, layer), layer.slope)
    scale, zero = _fit(ranges[FLOAT_LAYERS - 1])
    q = _Quantized(graph.add("QuantizeLinear", [x, *_grid(graph, scale, zero)]), scale, zero)
    for layer, span in zip(layers[FLOAT_LAYERS:], ranges[FLOAT_LAYERS:], strict=True):
        q = _int8_conv(graph, q, layer.weight, layer.bias, _fit(span), layer.attributes)
        q = _int8_prelu(graph, q, layer.slope)
    return graph.model([_int8_matrix(graph, q, matrix, bias)])


def _read(model: onnx.ModelProto) -> tuple[GraphBuilder, list[_Layer], Floats, Floats]:
    weights = {item.name: numpy_helper.to_array(item) for item in model.graph.initializer}

    def nodes(kind: str) -> list[onnx.NodeProto]:
        return [node for node in model.graph.node if node.op_type == kind]

    def attributes(node: onnx.NodeProto) -> dict[str, Any]:
        return {item.name: helper.get_attribute_value(item) for item in node.attribute}

    def affine(norm: onnx.NodeProto) -> tuple[Floats, Floats]:
        gamma, beta, mean, variance = (weights[name] for name in norm.input[1:])
        gain = gamma / np.sqrt(variance + np.float32(attributes(norm)["epsilon"]))
        return gain, beta - mean * gain

    *norms, (in_gain, in_shift), (out_gain, out_shift) = map(affine, nodes("BatchNormalization"))
    layers = []
    for conv, (gain, shift), prelu in zip(nodes("Conv"), norms, nodes("PRelu"), strict=True):
        weight = weights[conv.input[1]] * gain[:, None, None, None]
        layers.append(_Layer(weight, shift, weights[prelu.input[1]].ravel(), attributes(conv)))
    matrix, bias = (weights[name] for name in nodes("Gemm")[0].input[1:])
    cells = matrix.shape[1] // len(in_gain)
    bias = (bias + matrix @ in_shift.repeat(cells)) * out_gain + out_shift
    matrix = matrix * in_gain.repeat(cells) * out_gain[:, None]
    return GraphBuilder([1, 3, 112, 112]), layers, matrix, bias


def _normalised_input(graph: GraphBuilder, model: onnx.ModelProto) -> str:
    weights = {item.name: item for item in model.graph.initializer}
    x = graph.input
    for node in model.graph.node[:2]:
        x = graph.add(node.op_type, [x, numpy_helper.to_array(weights[node.input[1]])])
    return x


def _float_conv(graph: GraphBuilder, x: str, layer: _Layer) -> str:
    return graph.add("Conv", [x, layer.weight, layer.bias], **layer.attributes)


def _float_prelu(graph: GraphBuilder, x: str, slope: Floats) -> str:
    """slope * x + (1 - slope) * relu(x). Unlike PRelu, these keep ONNX Runtime's fast layout."""

    def scaled(name: str, gain: Floats) -> str:
        return graph.add("Conv", [name, gain.reshape(-1, 1, 1, 1)], group=len(gain))

    return graph.add("Add", [scaled(x, slope), scaled(graph.add("Relu", [x]), 1 - slope)])


def _int8_prelu(graph: GraphBuilder, q: _Quantized, slope: Floats) -> _Quantized:
    """x above zero, plus slope * x below it. Python 3.10's ONNX Runtime has no uint8 Max."""
    weight, grid, zero = slope.reshape(-1, 1, 1, 1), (q.scale, q.zero), np.array(q.zero, np.uint8)
    above = _Quantized(graph.add("Clip", [q.name, zero]), *grid)
    below = _Quantized(graph.add("Clip", [q.name, "", zero]), *grid)
    leak = _int8_conv(graph, below, weight, np.zeros_like(slope), grid, {"group": len(slope)})
    inputs = [*above.inputs(graph), *leak.inputs(graph), *_grid(graph, *grid)]
    return _Quantized(graph.add("QLinearAdd", inputs, domain=RUNTIME_DOMAIN), *grid)


def _int8_conv(
    graph: GraphBuilder,
    q: _Quantized,
    weight: Floats,
    bias: Floats,
    grid: tuple[float, int],
    attributes: dict[str, Any],
) -> _Quantized:
    # A dead channel has weights near zero; its scale must still leave the bias room in an int32.
    steps, scales = int8_rows(weight, WEIGHT_STEPS, np.abs(bias) / q.scale / 2**24)
    whole_bias = np.rint(bias / (scales * q.scale)).astype(np.int32)
    zeros = np.zeros(len(scales), np.int8)
    inputs = [*q.inputs(graph), steps, scales, zeros, *_grid(graph, *grid), whole_bias]
    return _Quantized(graph.add("QLinearConv", inputs, **attributes), *grid)


def _int8_matrix(graph: GraphBuilder, q: _Quantized, matrix: Floats, bias: Floats) -> str:
    steps, scales = int8_rows(matrix, WEIGHT_STEPS)
    flat = graph.add("Flatten", [q.name])
    sums = graph.add("MatMulInteger", [flat, steps.T, np.array(q.zero, np.uint8)])
    real = graph.add("Cast", [sums], to=onnx.TensorProto.FLOAT)
    return graph.add("Add", [graph.add("Mul", [real, scales * np.float32(q.scale)]), bias])


def _fit(span: Range) -> tuple[float, int]:
    low, high = min(span[0], 0.0), max(span[1], 0.0)
    scale = (high - low) / 255
    return scale, round(-low / scale)


def _grid(graph: GraphBuilder, scale: float, zero: int) -> list[str]:
    return [graph.constant(np.array(scale, np.float32)), graph.constant(np.array(zero, np.uint8))]
