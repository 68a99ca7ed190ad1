"""ONNX Runtime and LiteRT behind one interface. Each runs on one thread."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np
import onnxruntime

from edge.errors import ModelError
from edge.values import Floats, Runtime

# LiteRT, and its name up to version 2.14.
LITERT, OLD_LITERT = "ai_edge_litert", "tflite_runtime"
# The detector meets a camera's one or two sizes of picture, or a folder of photos of any size.
KEPT_SIZES = 6

_PROVIDERS: dict[Runtime, list[str]] = {
    "onnx": [],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}


class Session(Protocol):
    def run(self, values: Floats) -> list[Floats]:
        """A picture goes in as 1 x channels x height x width, however it lies in memory."""


def open_session(content: bytes, runtime: Runtime) -> Session:
    return LiteRtSession(content) if runtime == "litert" else OnnxSession(content, runtime)


@lru_cache
def installed_litert() -> str | None:
    return next((name for name in (LITERT, OLD_LITERT) if find_spec(name)), None)


class OnnxSession:
    def __init__(self, content: bytes, runtime: Runtime) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        wanted = _PROVIDERS[runtime]
        offered = [name for name in wanted if name in onnxruntime.get_available_providers()]
        self._session = onnxruntime.InferenceSession(
            content, options, [*offered, "CPUExecutionProvider"]
        )
        # One that is offered can still fail to load, and the session then falls back in silence.
        if wanted and wanted[0] not in self._session.get_providers():
            raise ModelError(
                f"ONNX Runtime did not load {wanted[0]}. Install JetPack's onnxruntime-gpu in "
                'place of onnxruntime, or set runtime = "litert" under [models] to use the CPU.'
            )
        self._session.disable_fallback()
        self._input_name = self._session.get_inputs()[0].name

    def run(self, values: Floats) -> list[Floats]:
        feed = {self._input_name: np.ascontiguousarray(values, np.float32)}
        outputs: list[Floats] = self._session.run(None, feed)
        return outputs


class LiteRtSession:
    def __init__(self, content: bytes) -> None:
        self._content, self._library = content, import_module(f"{installed_litert()}.interpreter")
        self._sized: dict[tuple[int, ...], tuple[Any, int, list[int]]] = {}
        # An interpreter holds its input, and the daemon embeds on two threads.
        self._in_use = threading.Lock()

    def run(self, values: Floats) -> list[Floats]:
        values = values.transpose(0, 2, 3, 1) if values.ndim == 4 else values
        with self._in_use:
            interpreter, first, outputs = self._interpreter(values.shape)
            interpreter.set_tensor(first, np.ascontiguousarray(values, np.float32))
            interpreter.invoke()
            return [interpreter.get_tensor(output) for output in outputs]

    def _interpreter(self, shape: tuple[int, ...]) -> tuple[Any, int, list[int]]:
        """With the numbers of its input and its outputs."""
        found = self._sized.pop(shape, None) or self._new(shape)
        self._sized[shape] = found
        if len(self._sized) > KEPT_SIZES:
            del self._sized[next(iter(self._sized))]
        return found

    def _new(self, shape: tuple[int, ...]) -> tuple[Any, int, list[int]]:
        with _no_banner(is_first=not self._sized):
            interpreter = self._library.Interpreter(model_content=self._content, num_threads=1)
            first = interpreter.get_input_details()[0]["index"]
            interpreter.resize_tensor_input(first, shape)
            interpreter.allocate_tensors()
        return interpreter, first, [each["index"] for each in interpreter.get_output_details()]


@contextmanager
def _no_banner(is_first: bool) -> Iterator[None]:
    """LiteRT announces itself on standard error, and has no setting against that."""
    if not is_first or sys.stderr is None:
        yield
        return
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
