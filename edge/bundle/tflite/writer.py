"""Writing a TFLite file, one operator at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge.values import Floats

SCHEMA_VERSION = 3
# Codes past this do not fit the field that older runtimes read.
LAST_OLD_CODE = 127


class Writer:
    """Tensors are known by number. All that are computed are float."""

    def __init__(self) -> None:
        self._graph = schema.SubGraphT(tensors=[], operators=[])
        self._buffers = [schema.BufferT()]
        self._codes: list[int] = []

    def shape(self, tensor: int) -> list[int]:
        return list(self._graph.tensors[tensor].shape)

    def tensor(self, shape: Sequence[int], **fields: Any) -> int:
        number = len(self._graph.tensors)
        self._graph.tensors.append(schema.TensorT(shape=list(shape), name=str(number), **fields))
        return number

    def constant(self, value: Floats, scales: Floats | None = None) -> int:
        """`scales` go with int8 values, one for each row."""
        self._buffers.append(schema.BufferT(data=np.frombuffer(value.tobytes(), np.uint8)))
        grid = None
        if scales is not None:
            zeros = np.zeros(len(scales), np.int64)
            grid = schema.QuantizationParametersT(scale=scales, zeroPoint=zeros)
        kind = getattr(schema.TensorType, value.dtype.name.upper())
        return self.tensor(value.shape, type=kind, buffer=len(self._buffers) - 1, quantization=grid)

    def number(self, value: Floats | float) -> int:
        return self.constant(np.array(value, np.float32))

    def integers(self, values: Any) -> int:
        return self.constant(np.array(values, np.int32))

    def add(
        self,
        name: str,
        inputs: Sequence[int],
        shape: Sequence[int],
        options: str = "",
        **values: Any,
    ) -> int:
        """`options` names the operator's table of options, less that word. Returns its result."""
        if (code := getattr(schema.BuiltinOperator, name)) not in self._codes:
            self._codes.append(code)
        result = self.tensor(shape)
        operator = schema.OperatorT(self._codes.index(code), list(inputs), [result])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**values)
        self._graph.operators.append(operator)
        return result

    def finish(self, first: int, outputs: Sequence[int]) -> bytes:
        self._graph.inputs, self._graph.outputs = [first], list(outputs)
        codes = [
            schema.OperatorCodeT(min(code, LAST_OLD_CODE), builtinCode=code) for code in self._codes
        ]
        model = schema.ModelT(SCHEMA_VERSION, codes, [self._graph], buffers=self._buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
