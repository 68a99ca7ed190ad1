"""A converted model: its files, and its entry in the manifest."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

from edge.bundle.manifest import Input, ModelEntry, Role
from edge.bundle.session import Model

LICENCE = "Apache-2.0; the training data is for research use"


@dataclass(frozen=True)
class Converted:
    entry: ModelEntry
    files: dict[str, bytes]


def ours(role: Role, content: bytes, convention: Input, data: str, **more: Any) -> Converted:
    """A model whose own file is this ONNX."""
    entry = ModelEntry(
        file=f"{role}.onnx",
        sha256=hashlib.sha256(content).hexdigest(),
        training_data=data,
        input=convention,
        answer=known_answer(Model(role, content, convention)),
        **{"licence": LICENCE, **more},
    )
    return Converted(entry, {entry.file: content})


def known_answer(model: Model) -> list[float]:
    return [round(value, 4) for value in model.answer().tolist()]


def features(*shape: int) -> Input:
    return Input(shape=[1, *shape], channels="features")
