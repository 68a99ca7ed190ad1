"""The learned liveness checks: the gate, and the ViT with what a site has taught it."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping

from edge.bundle.loader import Bundle
from edge.bundle.session import Model
from edge.liveness.cues import ABSTAIN, LIVE, Cue
from edge.liveness.gate import Gate
from edge.values import Band, Floats, Image, Reason

Heads = Mapping[Band, Floats]
"""For each band, weights on the ViT's features that correct its log odds at one site."""


class Judge:
    def __init__(self, bundle: Bundle) -> None:
        self._gate, self._vit = Gate(bundle), bundle.load("vit")
        self._thresholds = bundle.manifest.thresholds
        self.version = bundle.liveness_version
        self.heads: Heads = {}

    @property
    def crop_size(self) -> int:
        return self._vit.input.shape[-1]

    @property
    def least_live_odds(self) -> float:
        return math.log(self._thresholds.live_from / (1 - self._thresholds.live_from))

    def adapted(self, heads: Heads) -> Judge:
        judge = copy.copy(self)
        judge.heads = heads
        return judge

    def with_vit(self, model: Model) -> Judge:
        judge = copy.copy(self)
        judge._vit = model
        return judge

    def gate(self, tight: Image, colour: bool) -> Cue:
        return Cue(False, Reason.GATE) if self._gate.rejects(tight, colour) else ABSTAIN

    def read(self, crop: Image, far: bool = False) -> tuple[float, Floats]:
        """The unadapted log odds that the face is live, and the features behind them."""
        odds, features = self._vit.run_image(crop)
        return odds.item() + far * self._thresholds.far_allowance, features[0]

    def vit(self, crop: Image, band: Band, far: bool = False) -> Cue:
        """The far crop finds a large sheet's edges, and objects only when it is sure of them."""
        odds, features = self.read(crop, far)
        if band in self.heads:
            odds += float(features @ self.heads[band])
        score = (1 + math.tanh(odds / 2)) / 2
        if score >= self._thresholds.live_from:
            return Cue(True, LIVE.reason, score=score)
        if score < self._thresholds.attack_below:
            return Cue(False, Reason.SPOOF, score=score)
        return Cue(None, Reason.UNSURE, score=score)
