"""Converting the gate and the ViT."""

from __future__ import annotations

import logging
from pathlib import Path

from edge.bundle.manifest import Role
from export.convert import networks
from export.convert.entries import Converted, features, ours
from export.convert.sources import Source, trained
from export.datasets import folders
from export.train.recipe import Recipe, Stage
from export.train.results import gate_parts, weights
from export.train.vit_model import AdaptiveVit

log = logging.getLogger(__name__)

# Chosen on the tuning cameras, held out: docs/accuracy.md.
VIT_THRESHOLDS = {"attack_below": 0.3, "live_from": 0.75, "far_allowance": 3.5}


def convert_gate(run: Path, data: Path) -> dict[Role, Converted]:
    converted: dict[Role, Converted] = {}
    trained_on = _trained_on(run, data)
    for part in gate_parts(run):
        if part.scorer.support is not None:
            log.warning("An SNLR model holds training faces. Do not pass this bundle on.")
        converted[part.role] = ours(
            part.role,
            networks.gate_score(part.scorer, part.shape),
            features(*part.shape),
            trained_on,
            features=part.features,
            reject_below=round(part.reject_below, 4),
        )
    return converted


def vit_source(run: Path, data: Path) -> Source:
    vit = AdaptiveVit(Recipe.of(run).vit)
    vit.load_state_dict(weights(run, Stage.VIT))
    return trained("vit", networks.to_onnx(vit, vit.input), vit.input, _trained_on(run, data))


def _trained_on(run: Path, data: Path) -> str:
    recipe = Recipe.of(run)
    cameras = {item.domain for item in folders.camera_frames(data)} - set(recipe.held_out)
    sources = [*sorted(cameras), folders.PORTRAITS, folders.NIR_FACES]
    sources += ["a site's samples"] if recipe.site else []
    return f"{', '.join(sources)}; simulated attacks and NIR"
