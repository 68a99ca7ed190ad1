"""Measuring the int8 ranges that terminals apply to the recogniser."""

from __future__ import annotations

import numpy as np
import onnx

from edge.bundle import sface
from edge.bundle.manifest import Input
from edge.bundle.session import Model
from edge.values import Image

# Clipping one value in 100,000 gave the closest embeddings: rarer ones only coarsen the steps.
CLIPPED_SHARE = 1e-5


def int8_ranges(content: bytes, convention: Input, faces: list[Image]) -> list[sface.Range]:
    rebuilt = sface.rebuild_float(onnx.load_from_string(content))
    model = Model("recogniser", rebuilt.SerializeToString(), convention)
    layers = zip(*(model.run_image(face)[1:] for face in faces), strict=True)
    spans = [np.quantile(layer, [CLIPPED_SHARE, 1 - CLIPPED_SHARE]) for layer in layers]
    return [(round(float(low), 4), round(float(high), 4)) for low, high in spans]
