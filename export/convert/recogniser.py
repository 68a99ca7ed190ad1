"""The black-box recogniser: a user's own ONNX file, or the int8 ranges for SFace."""

from __future__ import annotations

import hashlib
from pathlib import Path

import numpy as np
import onnx

from edge.bundle import sface
from edge.bundle.manifest import Input, ModelEntry
from edge.bundle.session import Model
from edge.errors import InputError
from edge.values import Image
from edge.vision.align import SIZE
from export.convert.entries import Converted
from export.train.recipe import RecogniserRecipe

# Clipping one value in 100,000 gave the closest embeddings: rarer ones only coarsen the steps.
CLIPPED_SHARE = 1e-5
WIDTHS = range(16, 2049)


def own_recogniser(path: Path, recipe: RecogniserRecipe) -> Converted:
    content, convention = path.read_bytes(), Input(shape=[1, 3, SIZE, SIZE], **dict(recipe))
    entry = ModelEntry(
        file="recogniser.onnx",
        sha256=hashlib.sha256(content).hexdigest(),
        licence=f"That of {path.name}",
        training_data="Not known",
        input=convention,
        answer=[],
    )
    needed = (
        f"A recogniser is one ONNX file that takes 1 x 3 x {SIZE} x {SIZE} floats, and whose first "
        f"output is an embedding of {WIDTHS[0]} to {WIDTHS[-1]} values."
    )
    try:
        model = Converted(entry, content).answered()
        width = model.load().run(np.zeros(convention.shape))[0].size
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise InputError(f"Cannot run {path}: {error}\n{needed}") from error
    if width not in WIDTHS:
        raise InputError(f"{path} gives {width} values. {needed}")
    return model


def with_int8_ranges(recogniser: Converted, faces: list[Image]) -> Converted:
    """Measures the ranges that terminals apply to SFace. Another recogniser runs as it is."""
    entry, content = recogniser.entry, recogniser.content
    if entry.rewrite != "sface_int8":
        return recogniser
    rebuilt = sface.rebuild_float(onnx.load_from_string(content))
    model = Model("recogniser", rebuilt.SerializeToString(), entry.input)
    layers = zip(*(model.run_image(face)[1:] for face in faces), strict=True)
    spans = [np.quantile(layer, [CLIPPED_SHARE, 1 - CLIPPED_SHARE]) for layer in layers]
    ranges = [(round(float(low), 4), round(float(high), 4)) for low, high in spans]
    return Converted(entry.model_copy(update={"int8_ranges": ranges}), content).answered()
