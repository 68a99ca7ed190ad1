"""Our trained models as float ONNX."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence

import numpy as np
import torch

from edge.bundle.graph import GraphBuilder
from edge.bundle.manifest import Input
from edge.bundle.quantize import GELU_OPSET
from edge.values import Floats
from export.train.classifiers import Scorer


def to_onnx(network: torch.nn.Module, convention: Input) -> bytes:
    file, example = io.BytesIO(), (torch.zeros(convention.shape),)
    with warnings.catch_warnings():
        # The tracing exporter warns that it is old. The new one writes source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(network.eval(), example, file, opset_version=GELU_OPSET, dynamo=False)  # type: ignore[arg-type]
    return file.getvalue()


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
