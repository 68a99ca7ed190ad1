"""The float networks to convert: a run's, the user's own ONNX files, and the published ones."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx

from edge.bundle.loader import Bundle
from edge.bundle.manifest import Input, ModelEntry, NeuralRole
from edge.bundle.quantize import simplified
from edge.bundle.rewrites import free_picture_size
from edge.bundle.session import Model
from edge.errors import InputError
from edge.vision.align import SIZE
from export.convert.entries import ours
from export.train import hallucination_model

# As InsightFace's models are fed.
USUAL_FEED = Input(shape=[1, 3, SIZE, SIZE], channels="rgb", low=-1.0)
WIDTHS = range(16, 2049)
_NEEDS: dict[NeuralRole, str] = {
    "detector": "take and give what YuNet does",
    "vit": "take one square RGB picture, from -1 to 1, and give its log odds and its features",
    "hallucination": f"take and give 1 x 1 x {SIZE} x {SIZE} values, from 0 to 1",
    "recogniser": f"take 1 x 3 x {SIZE} x {SIZE} floats and give {WIDTHS[0]} to {WIDTHS[-1]}",
}


@dataclass(frozen=True)
class Source:
    role: NeuralRole
    entry: ModelEntry
    content: bytes
    """Float ONNX, which `entry` names."""
    is_own: bool = False

    @cached_property
    def plain(self) -> onnx.ModelProto:
        """With its constants folded. The detector takes any size."""
        model = simplified(self.content, self.entry.input.shape)
        if self.role == "detector":
            free_picture_size(model)
        return model

    @cached_property
    def model(self) -> Model:
        return Model(self.role, self.plain.SerializeToString(), self.entry.input)


def published(base: Bundle, role: NeuralRole) -> Source:
    """The detector's and the recogniser's own files are always float."""
    return Source(role, base.manifest.models[role], base.content(role))


def trained(role: NeuralRole, content: bytes, convention: Input, data: str) -> Source:
    return Source(role, ours(role, content, convention, data).entry, content)


def from_file(role: NeuralRole, path: Path, base: Bundle, feed: Input) -> Source:
    content, shipped = path.read_bytes(), base.manifest.models[role]
    try:
        convention = _convention(role, content, feed if role == "recogniser" else shipped.input)
        runnable = Source(role, shipped.model_copy(update={"input": convention}), content)
        shapes = [each.shape for each in runnable.model.run(np.zeros(convention.shape))]
        plain = runnable.plain.SerializeToString()
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise InputError(
            f"Cannot run {path}: {error}\nA {role} is one ONNX file, which must {_NEEDS[role]}."
        ) from error
    if not _fits(role, shapes):
        raise InputError(f"{path} gives {shapes}, but a {role} must {_NEEDS[role]}.")
    if any(
        "Quantize" in node.op_type or "Integer" in node.op_type
        for node in runnable.plain.graph.node
    ):
        raise InputError(f"{path} is quantized already. Give the float model.")
    entry = ours(role, plain, convention, "Not known", licence=f"That of {path.name}").entry
    return Source(role, entry, plain, is_own=True)


def _convention(role: NeuralRole, content: bytes, usual: Input) -> Input:
    if role == "vit":
        side = (
            onnx.load_from_string(content).graph.input[0].type.tensor_type.shape.dim[-1].dim_value
        )
        return usual.model_copy(update={"shape": [1, 3, side or SIZE, side or SIZE]})
    return usual


def _fits(role: NeuralRole, shapes: list[tuple[int, ...]]) -> bool:
    if role == "detector":
        return [shape[-1] for shape in shapes] == [1] * 6 + [4] * 3 + [10] * 3
    if role == "vit":
        return len(shapes) == 2 and np.prod(shapes[0]) == 1 and len(shapes[1]) == 2
    if role == "hallucination":
        return list(shapes[0]) == hallucination_model.INPUT.shape
    return int(np.prod(shapes[0])) in WIDTHS
