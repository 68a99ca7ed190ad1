"""Our trained models as ONNX: the two networks in int8, the small linear ones in float."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization

from edge.bundle.graph import GraphBuilder
from edge.bundle.manifest import Input
from edge.values import Floats
from export.train.classifiers import Scorer

# 7-bit weights, for the reason given at `edge.bundle.sface.WEIGHT_STEPS`.
_INT8 = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


def dynamic_int8(network: torch.nn.Module, convention: Input) -> bytes:
    """For the ViT, whose activations have outliers that fixed ranges would ruin."""

    def quantize(source: Path, target: Path) -> None:
        quantization.quantize_dynamic(source, target, op_types_to_quantize=["MatMul"], **_INT8)

    return _export(network, convention, quantize)


def static_int8(network: torch.nn.Module, convention: Input, samples: Sequence[Floats]) -> bytes:
    feeds = iter([{"input": sample} for sample in samples])

    class Reader:
        def get_next(self) -> dict[str, Floats] | None:
            return next(feeds, None)

    def quantize(source: Path, target: Path) -> None:
        quantization.quantize_static(
            source,
            target,
            Reader(),
            op_types_to_quantize=["Conv"],
            activation_type=quantization.QuantType.QUInt8,
            **_INT8,
        )

    return _export(network, convention, quantize)


def gate_score(scorer: Scorer, shape: Sequence[int]) -> bytes:
    graph = GraphBuilder([1, *shape])
    x = graph.add("Flatten", [graph.input])
    if scorer.support is not None:
        gaps = graph.add("Sub", [x, scorer.support.astype(np.float32)])
        distances = graph.add("Transpose", [graph.add("ReduceSumSquare", [gaps], axes=[1])])
        x = graph.add("Exp", [graph.add("Mul", [distances, np.array(-scorer.gamma, np.float32)])])
    column = scorer.weights.reshape(-1, 1).astype(np.float32)
    score = graph.add("Gemm", [x, column, np.array([scorer.bias], np.float32)])
    return bytes(graph.model([score]).SerializeToString())


def projection(transform: Floats) -> bytes:
    graph = GraphBuilder(["rows", len(transform)])
    return bytes(graph.model([graph.add("MatMul", [graph.input, transform])]).SerializeToString())


def _export(
    network: torch.nn.Module, convention: Input, quantize: Callable[[Path, Path], None]
) -> bytes:
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # The tracing exporter warns that it is old. The new one writes source paths into the file.
        warnings.simplefilter("ignore")
        plain, quantized = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
        example = (torch.zeros(convention.shape),)
        torch.onnx.export(
            network.eval(), example, plain, input_names=["input"], opset_version=17, dynamo=False
        )
        quantize(plain, quantized)
        return quantized.read_bytes()
