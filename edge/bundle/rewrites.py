"""The speed recipe for other people's models, which a terminal applies as it loads them."""

from __future__ import annotations

import onnx

from edge.bundle import sface
from edge.bundle.manifest import ModelEntry
from edge.values import Runtime


def rewrite(content: bytes, entry: ModelEntry, runtime: Runtime) -> bytes:
    if runtime == "litert":
        # Here, because a terminal that runs ONNX alone need not have LiteRT.
        from edge.bundle.tflite.translate import to_tflite

        return to_tflite(content, entry.input.shape, "fast")
    model = onnx.load_from_string(content)
    if entry.rewrite == "any_size":
        free_picture_size(model)
    elif entry.rewrite == "sface_int8" and runtime == "onnx":
        model = sface.rebuild_int8(model, entry.int8_ranges)
    rewritten: bytes = model.SerializeToString()
    return rewritten


def free_picture_size(model: onnx.ModelProto) -> None:
    """YuNet is published for 640 x 640 only, many times the pixels that a near face needs."""
    height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    del model.graph.value_info[:]
