"""The ONNX operators that compute, in TFLite's."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from edge.bundle.tflite.graph import TO_LAST
from edge.bundle.tflite.node import Node, Result, Unsupported
from edge.values import Floats

SAME, VALID = 0, 1


def _each_value(name: str, options: str, node: Node) -> Result:
    last = node.last
    return node.emit(name, [node.graph.get(each, last) for each in node.inputs], last, options)


def _gelu(node: Node) -> Result:
    tanh = node.attribute("approximate") == b"tanh"
    return node.emit("GELU", [node.first(node.last)], node.last, "Gelu", approximate=tanh)


def _clip(node: Node) -> Result:
    low, high = node.attribute("min", -np.inf), node.attribute("max", np.inf)
    return _between(node, node.first(node.last), node.optional(1, low), node.optional(2, high))


def _leaky_relu(node: Node) -> Result:
    slope = node.attribute("alpha", 0.01)
    return node.emit("LEAKY_RELU", [node.first(node.last)], node.last, "LeakyRelu", alpha=slope)


def _expand(node: Node) -> Result:
    ones = node.writer.constant(np.ones(node.shape(), np.float32))
    return node.emit("MUL", [node.first(), ones], False, "Mul")


def _hard_sigmoid(node: Node) -> Result:
    x = node.first(node.last)
    for name, value in (
        ("Mul", node.attribute("alpha", 0.2)),
        ("Add", node.attribute("beta", 0.5)),
    ):
        x, _ = node.emit(name.upper(), [x, node.writer.number(value)], node.last, name)
    return _between(node, x, 0, 1)


def _between(node: Node, x: int, low: Floats | float, high: Floats | float) -> Result:
    x, _ = node.emit("MAXIMUM", [x, node.writer.number(low)], node.last)
    return node.emit("MINIMUM", [x, node.writer.number(high)], node.last)


def _conv(node: Node) -> Result:
    weight, groups = node.constant(1), node.attribute("group", 1)
    if weight.ndim != 4 or groups not in (1, len(weight) * weight.shape[1]):
        raise Unsupported("that is neither plain nor depthwise")
    node.require(dilations=[1, 1])
    bias = node.optional(2, np.zeros(len(weight), np.float32))
    x, options = _window(node, list(weight.shape[2:]), pad=True)
    if groups == 1:
        inputs = [
            x,
            node.graph.weights(weight.transpose(TO_LAST), node.outputs[0]),
            node.writer.constant(bias),
        ]
        return node.emit("CONV_2D", inputs, True, "Conv2D", **options)
    # These hold few weights, which int8 would only blunt.
    inputs = [x, *map(node.writer.constant, (weight.transpose(1, 2, 3, 0), bias))]
    return node.emit(
        "DEPTHWISE_CONV_2D", inputs, True, "DepthwiseConv2D", depthMultiplier=1, **options
    )


def _pool(name: str, node: Node) -> Result:
    node.require(ceil_mode=0, dilations=[1, 1])
    height, width = kernel = node.attribute("kernel_shape")
    x, options = _window(node, kernel, pad=False)
    return node.emit(name, [x], True, "Pool2D", filterHeight=height, filterWidth=width, **options)


def _window(node: Node, kernel: list[int], pad: bool) -> tuple[int, dict[str, int]]:
    """The input, padded if TFLite's own two ways of padding will not do; and the options."""
    node.require(auto_pad=b"NOTSET")
    x, pads, strides = (
        node.first(True),
        node.attribute("pads", [0] * 4),
        node.attribute("strides", [1, 1]),
    )
    same = strides == [1, 1] and pads == [(side - 1) / 2 for side in kernel] * 2
    if any(pads) and not (same and pad):
        if not pad:
            raise Unsupported("with padding")
        sides = np.array([[0, 0], pads[::2], pads[1::2], [0, 0]])
        x = node.writer.add(
            "PAD", [x, node.writer.integers(sides)], node.writer.shape(x) + sides.sum(1)
        )
    return x, {"padding": SAME if same else VALID, "strideH": strides[0], "strideW": strides[1]}


def _gemm(node: Node) -> Result:
    node.require(alpha=1, beta=1, transA=0)
    if node.inputs[1] not in node.graph.constants and len(node.shape()) > 2:
        inputs = [node.first(), node.graph.get(node.inputs[1])]
        return node.emit("BATCH_MATMUL", inputs, False, "BatchMatMul")
    weight = node.constant(1) if node.attribute("transB") else node.constant(1).T
    if weight.ndim != 2:
        raise Unsupported("by a constant that is no matrix")
    bias = np.broadcast_to(node.optional(2, np.zeros(1, np.float32)).ravel(), len(weight))
    inputs = [node.first(), node.graph.weights(weight, node.outputs[0]), node.writer.constant(bias)]
    return node.emit("FULLY_CONNECTED", inputs, False, "FullyConnected", keepNumDims=True)


def _batch_norm(node: Node) -> Result:
    gamma, beta, mean, variance = map(node.constant, range(1, 5))
    gain = gamma / np.sqrt(variance + np.float32(node.attribute("epsilon", 1e-5)))
    if len(node.shape()) not in (2, 4):
        raise Unsupported("on anything but pictures and rows")
    last = len(node.shape()) == 4
    scaled, _ = node.emit("MUL", [node.first(last), node.writer.constant(gain)], last, "Mul")
    return node.emit("ADD", [scaled, node.writer.constant(beta - mean * gain)], last, "Add")


def _layer_norm(node: Node) -> Result:
    node.require(axis=-1)
    writer, whole = node.writer, node.shape()
    one, axis = [*whole[:-1], 1], writer.integers([len(whole) - 1])
    mean = writer.add("MEAN", [node.first(), axis], one, "Reducer", keepDims=True)
    centred = writer.add("SUB", [node.first(), mean], whole, "Sub")
    squares = writer.add("SQUARE", [centred], whole)
    variance = writer.add("MEAN", [squares, axis], one, "Reducer", keepDims=True)
    epsilon = writer.number(node.attribute("epsilon", 1e-5))
    gain = writer.add("RSQRT", [writer.add("ADD", [variance, epsilon], one, "Add")], one)
    x = writer.add("MUL", [centred, gain], whole, "Mul")
    for name, other in zip(("Mul", "Add"), node.inputs[1:], strict=False):
        x = writer.add(name.upper(), [x, node.graph.get(other)], whole, name)
    return x, False


def _reduce(name: str, node: Node, x: int, last: bool) -> Result:
    axes = node.optional(1, node.attribute("axes", range(len(node.graph.shape(node.inputs[0])))))
    inputs = [x, node.writer.integers(sorted(map(node.axis if last else int, axes)))]
    return node.emit(name, inputs, last, "Reducer", keepDims=bool(node.attribute("keepdims", 1)))


def _mean(node: Node) -> Result:
    last = node.last and bool(node.attribute("keepdims", 1))
    return _reduce("MEAN", node, node.first(last), last)


def _length(node: Node) -> Result:
    squares = node.writer.add("SQUARE", [node.first()], node.graph.shape(node.inputs[0]))
    return node.emit("SQRT", [_reduce("SUM", node, squares, False)[0]], False)


def _global_pool(node: Node) -> Result:
    inputs = [node.first(True), node.writer.integers([1, 2])]
    return node.emit("MEAN", inputs, True, "Reducer", keepDims=True)


def _softmax(node: Node) -> Result:
    if node.attribute("axis", -1) not in (-1, len(node.shape()) - 1):
        raise Unsupported("over another axis than the last")
    return node.emit("SOFTMAX", [node.first()], False, "Softmax", beta=1.0)


LAYERS: dict[str, Callable[[Node], Result]] = {
    **{kind: partial(_each_value, kind.upper(), kind) for kind in ("Add", "Sub", "Mul", "Div")},
    **{
        kind: partial(_each_value, kind.upper(), "")
        for kind in ("Relu", "PRelu", "Sqrt", "Tanh", "Pow")
    },
    "Sigmoid": partial(_each_value, "LOGISTIC", ""),
    "HardSigmoid": _hard_sigmoid,
    "MaxPool": partial(_pool, "MAX_POOL_2D"),
    "AveragePool": partial(_pool, "AVERAGE_POOL_2D"),
    "BatchNormalization": _batch_norm,
    "Clip": _clip,
    "Conv": _conv,
    "Gelu": _gelu,
    "Gemm": _gemm,
    "Expand": _expand,
    "GlobalAveragePool": _global_pool,
    "LeakyRelu": _leaky_relu,
    "ReduceL2": _length,
    "LayerNormalization": _layer_norm,
    "MatMul": _gemm,
    "ReduceMean": _mean,
    "Softmax": _softmax,
}
