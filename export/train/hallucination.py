"""A small CNN that turns a NIR face into a visible one (Lezama, Qiu and Sapiro, CVPR 2017).

It learns from simulated NIR. Its loss is on pixels alone, because the recogniser is a black box.
"""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.bundle.manifest import Input
from edge.bundle.session import to_tensor
from edge.capture.photos import read_photo
from edge.vision.align import SIZE
from export.datasets.faces import simulated_nir
from export.datasets.folders import Item
from export.datasets.split import SPLIT
from export.train.loop import fit

INPUT = Input(shape=[1, 1, SIZE, SIZE], channels="grey")
OUTPUT = Input(shape=[1, 3, SIZE, SIZE], channels="bgr")
WIDTH = 32
CELL = 4
BATCH = 16
PEAK_RATE = 3e-3
# Pixel error alone is least for a soft, dull face. Edges are what the recogniser reads.
EDGE_WEIGHT = 4.0


class Hallucinator(nn.Module):
    """Works at a quarter of the size, and adds its correction to the NIR picture itself."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = nn.Conv2d(1, WIDTH, 2 * CELL, CELL, CELL // 2)
        # Faces are aligned, so a place says whether it holds lips, eyes or hair.
        self.place = nn.Parameter(torch.zeros(1, WIDTH, SIZE // CELL, SIZE // CELL))
        self.middle = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(3))
        self.leave = nn.Conv2d(WIDTH, 3 * CELL * CELL, 1)
        self.gain = nn.Conv2d(WIDTH, 1, 1)

    def forward(self, nir: Tensor) -> Tensor:
        x = functional.relu(self.enter(nir - nir.mean(dim=(2, 3), keepdim=True)) + self.place)
        for layer in self.middle:
            x = x + functional.relu(layer(x))
        gain = functional.interpolate(self.gain(x), scale_factor=CELL, mode="bilinear")
        detail = (nir - nir.mean(dim=(2, 3), keepdim=True)) * (1 + gain)
        return 0.5 + detail + functional.pixel_shuffle(self.leave(x), CELL)


def train_hallucination(items: list[Item], steps: int, checkpoint: Path) -> Hallucinator:
    torch.manual_seed(SPLIT.seed)
    model = Hallucinator()
    faces = [read_photo(item.path) for item in items]

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = [faces[index] for index in rng.integers(len(faces), size=BATCH)]
        chosen[::2] = [cv2.flip(face, 1) for face in chosen[::2]]
        nir = np.concatenate([to_tensor(simulated_nir(face, rng), INPUT) for face in chosen])
        visible = np.concatenate([to_tensor(face, OUTPUT) for face in chosen])
        error: Tensor = model(torch.from_numpy(nir)) - torch.from_numpy(visible)
        edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        return error.abs().mean() + EDGE_WEIGHT * edges

    fit(model, batch_loss, steps, PEAK_RATE, checkpoint)
    return model
