"""A small CNN that turns a NIR face into a visible one's luminance."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.bundle.manifest import Input
from edge.vision.align import SIZE
from export.train.patches import GRID, PATCH

INPUT = Input(shape=[1, 1, SIZE, SIZE], channels="grey")
FINE, COARSE, DEPTH = 16, 48, 4
# Some of the NIR picture is blended back, as in the paper, for detail that is guessed badly.
NIR_SHARE = 0.2
# The brightness and contrast of every face that comes out. A photo's own cannot be guessed.
MEAN, SPREAD = 0.45, 0.2
# Keeps a blank picture from dividing by zero.
LEAST_SPREAD = 0.004


class Hallucinator(nn.Module):
    """Works at a half and a quarter of the size, and corrects the NIR picture itself."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = nn.Conv2d(1, FINE, 4, 2, 1)
        self.down = nn.Conv2d(FINE, COARSE, 4, 2, 1)
        # Faces are aligned, so a place says whether it holds lips, eyes or hair.
        self.place = nn.Parameter(torch.zeros(SIZE // GRID, SIZE // GRID, COARSE))
        self.middle = nn.ModuleList(nn.Conv2d(COARSE, COARSE, 3, padding=1) for _ in range(DEPTH))
        self.up = nn.Conv2d(COARSE, FINE * 4, 1)
        self.refine = nn.Conv2d(FINE, FINE, 3, padding=1)
        self.leave = nn.Conv2d(FINE, 2 * 4, 3, padding=1)
        self.leave.weight.data *= 0.1

    def forward(self, face: Tensor) -> Tensor:
        centred = face - face.mean(dim=(2, 3), keepdim=True)
        nir = centred / (centred.square().mean(dim=(2, 3), keepdim=True).sqrt() + LEAST_SPREAD)
        guess = self._correct(nir, self.place[None])
        return MEAN + SPREAD * (guess + NIR_SHARE * (nir - guess))

    def on_patches(self, nir: Tensor, corners: Tensor) -> Tensor:
        """Of faces that were brought to mean 0 and spread 1. `corners` holds each top and left."""
        rows, columns = (corners // GRID).T[..., None] + torch.arange(PATCH // GRID)
        cells = rows[:, :, None] * (SIZE // GRID) + columns[:, None]
        return self._correct(nir, functional.embedding(cells, self.place.flatten(0, 1)))

    def _correct(self, nir: Tensor, place: Tensor) -> Tensor:
        fine = functional.relu(self.enter(nir))
        coarse = functional.relu(self.down(fine) + place.permute(0, 3, 1, 2))
        for layer in self.middle:
            coarse = coarse + functional.relu(layer(coarse))
        fine = functional.relu(fine + functional.pixel_shuffle(self.up(coarse), 2))
        both = functional.pixel_shuffle(self.leave(functional.relu(self.refine(fine))), 2).float()
        return nir * (1 + both[:, :1]) + both[:, 1:]
