"""Writing a bundle from a training run."""

from __future__ import annotations

import tempfile
from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import FILE_NAME, GATE_ROLES, ROLES, Manifest, Role, Thresholds
from edge.errors import InputError
from export.convert.entries import Converted, kept
from export.convert.liveness import VIT_THRESHOLDS, convert_gate, convert_vit
from export.convert.matching import convert_matcher
from export.train.recipe import MATCHER, Recipe, Stage
from export.train.results import is_finished


def convert(run: Path, data: Path, base: Bundle, out: Path) -> Manifest:
    """What the run did not train is kept from `base`. `out` appears whole or not at all."""
    Recipe.of(run)
    finished = {stage for stage in Stage if is_finished(run, stage)}
    if not finished:
        raise InputError(f"{run} has no finished model. Repeat `nightgate-export train` to go on.")
    if out.exists():
        raise InputError(f"{out} already exists. Choose a new --out folder, or remove that one.")
    models: dict[Role, Converted] = {}
    thresholds, left = dict(base.manifest.thresholds), set(base.manifest.models)
    if Stage.GATE in finished:
        models |= convert_gate(run, data)
        left -= set(GATE_ROLES)
    if Stage.VIT in finished:
        models["vit"] = convert_vit(run, data)
        thresholds |= VIT_THRESHOLDS
    if finished & set(MATCHER):
        matcher, measured = convert_matcher(run, data, base)
        models, thresholds = models | matcher, thresholds | measured
    models |= {r: kept(base, r) for r in left - set(models)}
    entries = {role: models[role].entry for role in ROLES if role in models}
    manifest = Manifest(format_version=1, models=entries, thresholds=Thresholds(**thresholds))
    _write(out, manifest, [model for model in models.values() if not model.entry.hub_repo])
    return manifest


def _write(out: Path, manifest: Manifest, models: list[Converted]) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
            folder = Path(scratch, "bundle")
            folder.mkdir()
            described = manifest.model_dump_json(indent=1, exclude_defaults=True)
            (folder / FILE_NAME).write_text(described + "\n", encoding="utf-8")
            for model in models:
                (folder / model.entry.file).write_bytes(model.content)
            folder.rename(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Check --out.") from error
