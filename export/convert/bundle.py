"""Writing a bundle for a target, from a training run, the user's own files and another bundle."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import (
    FILE_NAME,
    GATE_ROLES,
    NEURAL_ROLES,
    ROLES,
    Input,
    Manifest,
    NeuralRole,
    Role,
    Thresholds,
)
from edge.errors import InputError
from edge.files import write_folder
from edge.matching.embed import Embedder
from export.convert import sources
from export.convert.builds import Built, Measured, build
from export.convert.entries import Converted
from export.convert.liveness import VIT_THRESHOLDS, convert_gate, vit_source
from export.convert.matching import convert_matcher, hallucination_source
from export.convert.targets import Target
from export.convert.tasks import Tasks
from export.train.recipe import Recipe, Stage
from export.train.results import is_finished

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    data: Path
    out: Path
    run: Path | None = None
    own: Mapping[NeuralRole, Path] = field(default_factory=dict)
    target: Target = Target.ANY
    old_tflite: bool = False
    feed: Input = sources.USUAL_FEED
    """Of the user's own recogniser."""
    allow_poor: bool = False


def convert(order: Order, base: Bundle) -> list[Measured]:
    """What the order does not bring is kept from `base`. The bundle appears whole or not at all."""
    if order.out.exists():
        raise InputError(
            f"{order.out} already exists. Choose a new --out folder, or remove that one."
        )
    recipe, finished = _read_run(order.run)
    tasks = Tasks(order.data, base, recipe.fold, recipe.held_out)
    found = _sources(order, finished, base, tasks)
    built = {r: build(each, tasks, order.old_tflite, order.allow_poor) for r, each in found.items()}
    models: dict[Role, Converted] = {role: each.converted for role, each in built.items()}
    thresholds, left = dict(base.manifest.thresholds), set(base.manifest.models)
    if order.run and Stage.GATE in finished:
        models |= convert_gate(order.run, order.data)
        left -= set(GATE_ROLES)
    if Stage.VIT in finished:
        thresholds |= VIT_THRESHOLDS
    if Stage.LOW_RANK in finished or "hallucination" in found or "recogniser" in order.own:
        models["low_rank"], fitted = _matcher(order, finished, built, base, tasks)
        thresholds |= fitted
    models |= {role: _kept(base, role) for role in left - set(models)}
    _write(order, models, Thresholds(**thresholds))
    return [row for each in built.values() for row in each.measured]


def _read_run(run: Path | None) -> tuple[Recipe, set[Stage]]:
    if run is None:
        return Recipe(), set()
    recipe, finished = Recipe.of(run), {stage for stage in Stage if is_finished(run, stage)}
    if not finished:
        raise InputError(f"{run} has no finished model. Repeat `nightgate-export train` to go on.")
    return recipe, finished


def _sources(
    order: Order, finished: set[Stage], base: Bundle, tasks: Tasks
) -> dict[NeuralRole, sources.Source]:
    found: dict[NeuralRole, sources.Source] = {}
    if order.target is not Target.ANY:
        found["detector"] = sources.published(base, "detector")
    if order.run and Stage.VIT in finished:
        found["vit"] = vit_source(order.run, order.data)
    if order.run and Stage.HALLUCINATION in finished:
        found["hallucination"] = hallucination_source(order.run, tasks.corpus)
    if order.target is not Target.ANY:
        found["recogniser"] = sources.published(base, "recogniser")
    found |= {
        role: sources.from_file(role, path, base, order.feed) for role, path in order.own.items()
    }
    if "recogniser" in order.own and not tasks.corpus.simulated:
        raise InputError(
            "A new recogniser's thresholds need the wide crowd of lfw-aligned. Convert it on that "
            "data first, then train on the real pairs with that --bundle."
        )
    if kept := [role for role in NEURAL_ROLES if role not in found]:
        log.info(
            "No float file was given for these, so they stay as they are: %s.", ", ".join(kept)
        )
    return found


def _matcher(
    order: Order,
    finished: set[Stage],
    built: Mapping[NeuralRole, Built],
    base: Bundle,
    tasks: Tasks,
) -> tuple[Converted, dict[str, object]]:
    """The run's low-rank embedding holds only with the networks that it was fitted to."""
    roles: tuple[NeuralRole, ...] = ("recogniser", "hallucination")
    embedder = Embedder(*(built[r].model if r in built else base.load(r) for r in roles))
    new = built.get("recogniser")
    recogniser = new.converted.entry if new else base.manifest.models["recogniser"]
    run = order.run if Stage.LOW_RANK in finished and not set(roles) & set(order.own) else None
    return convert_matcher(run, tasks, order.data, embedder, base, recogniser.sha256)


def _kept(base: Bundle, role: Role) -> Converted:
    files = base.files([role])
    del files[FILE_NAME]
    return Converted(base.manifest.models[role], files)


def _write(order: Order, models: Mapping[Role, Converted], thresholds: Thresholds) -> None:
    manifest = Manifest(
        format_version=1,
        target=order.target.value,
        runtime=order.target.runtime,
        models={role: models[role].entry for role in ROLES if role in models},
        thresholds=thresholds,
    )
    files = {name: content for model in models.values() for name, content in model.files.items()}
    files[FILE_NAME] = f"{manifest.model_dump_json(indent=1, exclude_defaults=True)}\n".encode()
    try:
        write_folder(order.out, files)
    except OSError as error:
        raise InputError(f"Cannot write {order.out}: {error.strerror}. Check --out.") from error
