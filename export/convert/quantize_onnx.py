"""Float ONNX to int8 ONNX, in the way that suits each network."""

from __future__ import annotations

import copy
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization

from edge.bundle import sface
from edge.bundle.quantize import int8_rows, stays_float
from edge.bundle.session import Model, to_tensor
from edge.values import Floats, Image
from export.convert.sources import Source

# Clipping one value in 100,000 gave the closest embeddings: rarer ones only coarsen the steps.
CLIPPED_SHARE = 1e-5
# 7-bit weights, for the reason given at `edge.bundle.sface.WEIGHT_STEPS`.
_INT8 = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


def int8_weights(source: Source) -> bytes:
    """The runtime turns them back to float as it loads, so this saves size alone."""
    model = copy.deepcopy(source.plain)
    graph, stored = model.graph, {item.name: item for item in model.graph.initializer}
    layers = [node for node in graph.node if node.op_type in ("Conv", "Gemm", "MatMul")]
    for name in sorted(
        {node.input[1] for node in layers} & set(stored) - set(_left_in_float(model))
    ):
        weight = numpy_helper.to_array(stored[name])
        # A depthwise layer holds few weights, which int8 would only blunt.
        if weight.shape[1] > 1:
            steps, scales = int8_rows(weight)
            stored[name].CopyFrom(numpy_helper.from_array(steps, f"{name}_steps"))
            scales = scales.reshape(-1, *[1] * (weight.ndim - 1))
            graph.initializer.append(numpy_helper.from_array(scales, f"{name}_scales"))
            graph.node.insert(
                0, helper.make_node("Mul", [f"{name}_float", f"{name}_scales"], [name])
            )
            cast = helper.make_node(
                "Cast", [f"{name}_steps"], [f"{name}_float"], to=onnx.TensorProto.FLOAT
            )
            graph.node.insert(0, cast)
    return bytes(model.SerializeToString())


def dynamic_int8(source: Source) -> bytes:
    """For the ViT, whose activations have outliers that fixed ranges would ruin."""
    spared = list(_left_in_float(source.plain).values())

    def quantize(plain: Path, target: Path) -> None:
        # The quantizer rewrites each Gemm under a new name before it looks at the exclusions.
        names = [*spared, *(f"{name}_MatMul" for name in spared)]
        quantization.quantize_dynamic(plain, target, ["MatMul"], nodes_to_exclude=names, **_INT8)

    return _through_files(source, quantize)


def static_int8(source: Source, samples: Sequence[Image]) -> bytes:
    name, convention = source.plain.graph.input[0].name, source.entry.input
    feeds = ({name: np.ascontiguousarray(to_tensor(each, convention))} for each in samples)

    class Reader:
        def get_next(self) -> dict[str, Floats] | None:
            return next(feeds, None)

    def quantize(plain: Path, target: Path) -> None:
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            plain,
            target,
            Reader(),
            op_types_to_quantize=["Conv"],
            activation_type=unsigned,
            **_INT8,
        )

    return _through_files(source, quantize)


def sface_ranges(source: Source, faces: Sequence[Image]) -> list[sface.Range]:
    """The span of each convolution's result, from which terminals rebuild SFace in int8."""
    rebuilt = sface.rebuild_float(onnx.load_from_string(source.content))
    model = Model("recogniser", rebuilt.SerializeToString(), source.entry.input)
    layers = zip(*(model.run_image(face)[1:] for face in faces), strict=True)
    spans = [np.quantile(layer, [CLIPPED_SHARE, 1 - CLIPPED_SHARE]) for layer in layers]
    return [(round(float(low), 4), round(float(high), 4)) for low, high in spans]


def _left_in_float(model: onnx.ModelProto) -> dict[str, str]:
    """The names of the weights that stay in float, with their nodes'."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    weights = {item.name: list(item.dims) for item in graph.initializer}
    shapes = {
        item.name: [side.dim_value for side in item.type.tensor_type.shape.dim]
        for item in (*graph.value_info, *graph.output)
    }
    return {
        node.input[1]: node.name
        for node in graph.node
        if node.op_type in ("Conv", "Gemm", "MatMul") and node.input[1] in weights
        if stays_float(weights[node.input[1]], shapes.get(node.output[0], []))
    }


def _through_files(source: Source, quantize: Callable[[Path, Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        plain, quantized = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
        onnx.save(source.plain, plain)
        quantize(plain, quantized)
        return quantized.read_bytes()
