"""The adaptive ViT, which alone can call a face live."""

from __future__ import annotations

import math

from edge.bundle.loader import Bundle
from edge.values import Image


class Vit:
    def __init__(self, bundle: Bundle) -> None:
        self._model = bundle.load("vit")
        self._thresholds = bundle.manifest.thresholds
        self.size = bundle.manifest.models["vit"].input.shape[-1]

    def liveness(self, wide: Image) -> float:
        """From 0, surely a picture, to 1, surely live."""
        log_odds = self._model.run_image(wide)[0].item()
        return (1 + math.tanh(log_odds / 2)) / 2

    def verdict(self, liveness: float) -> bool | None:
        """Live, an attack, or None for "cannot tell"."""
        if liveness >= self._thresholds.live_from:
            return True
        return False if liveness < self._thresholds.attack_below else None
