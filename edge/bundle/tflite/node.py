"""One ONNX node, on its way into TFLite."""

from __future__ import annotations

from typing import Any

import onnx
from onnx import helper

from edge.bundle.tflite.graph import TO_LAST, Graph
from edge.values import Floats

Result = tuple[int, bool]
"""A tensor, and whether its channels are last."""


class Unsupported(Exception):
    """A form of the operator that has no translation."""


class Node:
    def __init__(self, node: onnx.NodeProto, graph: Graph) -> None:
        self.graph, self.writer = graph, graph.writer
        self.inputs, self.outputs = list(node.input), list(node.output)
        self._attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}

    def attribute(self, name: str, default: Any = None) -> Any:
        return self._attributes.get(name, default)

    def require(self, **defaults: Any) -> None:
        for name, value in defaults.items():
            if self.attribute(name, value) != value:
                raise Unsupported(f"with {name} other than {value!r}")

    def constant(self, number: int) -> Floats:
        if self.inputs[number] not in self.graph.constants:
            raise Unsupported(f"whose input {number} is not constant")
        return self.graph.constants[self.inputs[number]]

    def optional(self, number: int, default: Any) -> Any:
        return self.constant(number) if any(self.inputs[number : number + 1]) else default

    def first(self, last: bool = False) -> int:
        return self.graph.get(self.inputs[0], last)

    def shape(self, last: bool = False) -> list[int]:
        return self.graph.shape(self.outputs[0], last)

    @property
    def last(self) -> bool:
        """Keeps channels last where they are so already, to save a transposition."""
        computed = [name for name in self.inputs if name and name not in self.graph.constants]
        pictures = all(len(self.graph.shape(name)) == 4 for name in computed)
        return pictures and any(map(self.graph.is_last, computed))

    def axis(self, axis: int) -> int:
        """Where one of the first input's axes lies, in the layout that `last` chooses."""
        axis %= len(self.graph.shape(self.inputs[0]))
        return TO_LAST.index(axis) if self.last else axis

    def emit(
        self, name: str, inputs: list[int], last: bool, options: str = "", **more: Any
    ) -> Result:
        return self.writer.add(name, inputs, self.shape(last), options, **more), last
