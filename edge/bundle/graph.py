"""Writing a small ONNX graph, one node at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

OPSET = 17
# ONNX Runtime's own operators.
RUNTIME_DOMAIN = "com.microsoft"


class GraphBuilder:
    input = "input"

    def __init__(self, shape: Sequence[int | str]) -> None:
        self._shape = shape
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def add(self, kind: str, inputs: Sequence[Any], **attributes: Any) -> str:
        """Adds a node whose inputs are names or arrays, and returns the name of its result."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        result = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def model(self, outputs: Sequence[str]) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "nightgate",
            [helper.make_tensor_value_info(self.input, onnx.TensorProto.FLOAT, self._shape)],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        if any(node.domain == RUNTIME_DOMAIN for node in self._nodes):
            model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
        return model
