"""The speed recipe that is applied to other people's models each time they load."""

from __future__ import annotations

import onnx

from edge.bundle import sface
from edge.bundle.manifest import ModelEntry


def rewrite(content: bytes, entry: ModelEntry) -> bytes:
    if entry.rewrite is None:
        return content
    model = onnx.load_from_string(content)
    if entry.rewrite == "any_size":
        _free_picture_size(model)
    else:
        model = sface.rebuild_int8(model, entry.int8_ranges)
    rewritten: bytes = model.SerializeToString()
    return rewritten


def _free_picture_size(model: onnx.ModelProto) -> None:
    """YuNet is published for 640 x 640 only, four times the pixels that a near face needs."""
    height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = f"{output.name}_cells"
    del model.graph.value_info[:]
