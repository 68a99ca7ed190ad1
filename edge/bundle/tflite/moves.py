"""The ONNX operators that only move values about, in TFLite's."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from edge.bundle.tflite.graph import TO_LAST
from edge.bundle.tflite.node import Node, Result, Unsupported


def _reshape(node: Node) -> Result:
    """A -1 is kept, so that the detector can take pictures of any size."""
    given = node.graph.constants.get(node.inputs[-1], np.array([]))
    shape = node.shape()
    if len(given) == len(shape) > 1:
        shape = [-1 if asked == -1 else side for asked, side in zip(given, shape, strict=True)]
    return node.emit("RESHAPE", [node.first(), node.writer.integers(shape)], False)


def _transpose(node: Node) -> Result:
    if node.attribute("perm") == TO_LAST and node.last:
        return node.first(True), False
    return node.emit(
        "TRANSPOSE", [node.first(), node.writer.integers(node.attribute("perm"))], False
    )


def _concat(node: Node) -> Result:
    if node.last and any(name in node.graph.constants for name in node.inputs):
        raise Unsupported("of a picture and a constant")
    inputs = [node.graph.get(name, node.last) for name in node.inputs]
    axis = node.axis(node.attribute("axis"))
    return node.emit("CONCATENATION", inputs, node.last, "Concatenation", axis=axis)


def _cut(node: Node, starts: dict[int, int], shape: list[int]) -> int:
    """The part of that shape which starts at these places along these axes."""
    begin = [0] * len(shape)
    for axis, start in starts.items():
        begin[node.axis(axis)] = (
            max(start + node.graph.shape(node.inputs[0])[axis], 0) if start < 0 else start
        )
    inputs = [node.first(node.last), node.writer.integers(begin), node.writer.integers(shape)]
    return node.writer.add("SLICE", inputs, shape)


def _slice(node: Node) -> Result:
    starts = node.constant(1).tolist()
    if np.any(node.optional(4, 1) != 1):
        raise Unsupported("with a step")
    axes = node.optional(3, np.arange(len(starts))).tolist()
    return _cut(node, dict(zip(axes, starts, strict=True)), node.shape(node.last)), node.last


def _split(node: Node) -> Result:
    axis, start, last = node.attribute("axis", 0), 0, node.last
    for name in node.outputs:
        node.graph.put(name, _cut(node, {axis: start}, node.graph.shape(name, last)), last)
        start += node.graph.shape(name)[axis]
    return node.graph.get(node.outputs[0], last), last


def _gather(node: Node) -> Result:
    if node.constant(1).ndim == 0 and not node.last:
        # As a slice it stays within the fast kernels.
        axis, shape = node.attribute("axis", 0), list(node.graph.shape(node.inputs[0]))
        shape[axis] = 1
        row = _cut(node, {axis: int(node.constant(1))}, shape)
        return node.emit("RESHAPE", [row, node.writer.integers(node.shape())], False)
    length = node.graph.shape(node.inputs[0])[node.attribute("axis", 0)]
    inputs = [node.first(), node.writer.integers(node.constant(1) % length)]
    return node.emit("GATHER", inputs, False, "Gather", axis=node.attribute("axis", 0))


def _resize(node: Node) -> Result:
    """Each pixel is repeated through the channels, which needs no fixed size."""
    _, height, width, channels = node.graph.shape(node.inputs[0], True)
    times = node.shape(True)[1] // height
    node.require(mode=b"nearest")
    if node.attribute("coordinate_transformation_mode") == b"asymmetric":
        if node.attribute("nearest_mode") != b"floor":
            raise Unsupported("that rounds its places")
    else:
        node.require(
            coordinate_transformation_mode=b"half_pixel", nearest_mode=b"round_prefer_floor"
        )
    if node.shape(True)[1:3] != [height * times, width * times]:
        raise Unsupported("by other than a whole number")
    deep = [1, height, width, channels * times**2]
    x = node.writer.add(
        "CONCATENATION", [node.first(True)] * times**2, deep, "Concatenation", axis=3
    )
    return node.emit("DEPTH_TO_SPACE", [x], True, "DepthToSpace", blockSize=times)


def _depth_to_space(node: Node) -> Result:
    size, writer, x = node.attribute("blocksize"), node.writer, node.first(True)
    if node.attribute("mode") == b"CRD":
        deep, channels = writer.shape(x), node.shape(True)[3]
        split = [deep[1], deep[2], channels, size**2]
        x = writer.add("RESHAPE", [x, writer.integers(split)], split)
        x = writer.add(
            "TRANSPOSE", [x, writer.integers([0, 1, 3, 2])], [*split[:2], size**2, channels]
        )
        x = writer.add("RESHAPE", [x, writer.integers(deep)], deep)
    return node.emit("DEPTH_TO_SPACE", [x], True, "DepthToSpace", blockSize=size)


MOVES: dict[str, Callable[[Node], Result]] = {
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"), _reshape),
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Gather": _gather,
    "Resize": _resize,
    "Slice": _slice,
    "Split": _split,
    "Transpose": _transpose,
}
