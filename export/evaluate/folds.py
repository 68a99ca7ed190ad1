"""Training without one camera, and measuring on it. Every step can be cut short and resumed."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from edge.bundle.loader import Bundle
from edge.config import Config
from edge.files import replace_file
from edge.liveness.judge import Judge
from edge.pipeline import Pipeline
from export.convert.bundle import Order, convert
from export.datasets import folders
from export.datasets.showings import as_visits
from export.evaluate import few_shots
from export.evaluate.scores import Trial, judge_showings
from export.train.recipe import Recipe, Stage
from export.train.run import Run

Test = Literal["colour", "grey", "no shots", "commission", "adapters", "brightness"]
UNSEEN: tuple[Test, ...] = ("colour", "grey")
FIVE_SHOTS: tuple[Test, ...] = ("no shots", "commission", "adapters", "brightness")

ADAPTER_STEPS = 150

_TRIALS = TypeAdapter(list[Trial])


class Fold:
    def __init__(self, camera: str, out: Path, data: Path, recipe: Recipe, config: Config) -> None:
        self._folder, self._data, self._config = out / camera, data, config
        self._recipe = recipe.model_copy(update={"held_out": (camera,)})
        self._frames = folders.cameras_named(folders.camera_frames(data), [camera])
        self._shots, self._later = few_shots.divide(self._frames)
        self._recipe.claim(self._folder)

    def trials(self, test: Test) -> list[Trial]:
        path = self._folder / f"{test}.json"
        if not path.exists():
            replace_file(path, _TRIALS.dump_json(self._run(test)))
        return _TRIALS.validate_json(path.read_bytes())

    def _run(self, test: Test) -> list[Trial]:
        pipeline = self._pipeline
        if test == "brightness":
            return few_shots.by_brightness(self._shots, self._later, pipeline.detector)
        adapted: dict[Test, Callable[[], Judge]] = {
            "commission": lambda: few_shots.commissioned(pipeline, self._shots),
            "adapters": lambda: Judge(self._with_adapters_trained(pipeline.bundle)),
        }
        judge = adapted[test]() if test in adapted else pipeline.judge
        visits = as_visits(self._frames if test in UNSEEN else self._later)
        return judge_showings(visits, pipeline.detector, judge, "vis", grey=test == "grey")

    @cached_property
    def _pipeline(self) -> Pipeline:
        base = Bundle.on_cpu(self._config)
        bundle = self._trained(self._folder, self._recipe, [Stage.GATE, Stage.VIT], base)
        return Pipeline(self._config.with_bundle(bundle.folder))

    def _with_adapters_trained(self, base: Bundle) -> Bundle:
        site = few_shots.copy_as_site(self._shots, self._folder / "shots")
        recipe = self._recipe.model_copy(update={"site": site, "start": self._folder})
        recipe = recipe.changed([f"vit.steps={min(ADAPTER_STEPS, recipe.vit.steps)}"])
        return self._trained(self._folder / "adapters", recipe, [Stage.VIT], base)

    def _trained(self, run: Path, recipe: Recipe, stages: list[Stage], base: Bundle) -> Bundle:
        if not (run / "bundle").exists():
            Run(run, self._data, recipe, base).train(stages)
            convert(Order(self._data, run / "bundle", run, allow_poor=True), base)
        return Bundle(base.third_party, run / "bundle")
