"""A converted model: its file, and its entry in the manifest."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

from edge.bundle.loader import Bundle
from edge.bundle.manifest import Input, ModelEntry, Role
from edge.bundle.rewrites import rewrite
from edge.bundle.session import Model

LICENCE = "Apache-2.0; the training data is for research use"


@dataclass(frozen=True)
class Converted:
    entry: ModelEntry
    content: bytes

    def load(self) -> Model:
        return Model(self.entry.file, rewrite(self.content, self.entry), self.entry.input)

    def answered(self) -> Converted:
        """With the known answer that the model now gives."""
        answer = [round(value, 4) for value in self.load().answer().tolist()]
        return Converted(self.entry.model_copy(update={"answer": answer}), self.content)


def ours(role: Role, content: bytes, convention: Input, data: str, **more: Any) -> Converted:
    entry = ModelEntry(
        file=f"{role}.onnx",
        sha256=hashlib.sha256(content).hexdigest(),
        licence=LICENCE,
        training_data=data,
        input=convention,
        answer=[],
        **more,
    )
    return Converted(entry, content).answered()


def kept(base: Bundle, role: Role) -> Converted:
    return Converted(base.manifest.models[role], base.content(role))


def features(*shape: int) -> Input:
    return Input(shape=[1, *shape], channels="features")
