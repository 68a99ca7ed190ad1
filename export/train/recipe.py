"""The settings of a training run. The defaults made the shipped weights."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from edge.bundle.manifest import ReflectanceFeatures
from edge.errors import InputError
from edge.validation import Strict, explain

FILE_NAME = "recipe.json"

Classifier = Literal["logistic", "slr", "slrblr", "slrblr-1", "snlr"]


class Stage(str, Enum):
    GATE = "gate"
    VIT = "vit"
    HALLUCINATION = "hallucination"
    LOW_RANK = "low-rank"


MATCHER = (Stage.HALLUCINATION, Stage.LOW_RANK)


class GateRecipe(Strict):
    reflectance: ReflectanceFeatures | Literal["none"] = "dog-both"
    classifier: Classifier = "slrblr"
    """The reflectance model's. The texture models are always plain logistic regressions."""
    texture: Literal["colour", "both", "none"] = "colour"
    """`both` adds a model for grey faces, which stopped no attack on an unseen camera."""
    samples: int = Field(default=4000, ge=0)
    """Simulated faces, added to the real ones."""


class VitRecipe(Strict):
    steps: int = Field(default=1500, ge=1)
    depth: int = Field(default=6, ge=1, le=12)
    size: int = Field(default=112, ge=48, le=224, multiple_of=16)
    adapters: int = Field(default=2, ge=0, le=8)
    """K, the bottlenecks in each ensemble. With 0, only the head learns."""
    cosine_loss: bool = True
    fwt: bool = True
    seed: int = Field(default=0, ge=0)


class HallucinationRecipe(Strict):
    pairs: int = Field(default=40_000, ge=20, le=1_000_000)
    """Pairs of faces to mine. Each gives up to six patches, which take 38 kB."""
    steps: int = Field(default=12_000, ge=1)


class LowRankRecipe(Strict):
    steps: int = Field(default=6, ge=0, le=1000)
    """The objective goes on falling, but on the validation people more steps miss more faces."""


class Recipe(Strict):
    gate: GateRecipe = GateRecipe()
    vit: VitRecipe = VitRecipe()
    hallucination: HallucinationRecipe = HallucinationRecipe()
    low_rank: LowRankRecipe = LowRankRecipe()
    fold: str | None = None
    """Of CASIA NIR-VIS 2.0."""
    held_out: tuple[str, ...] = ()
    """Cameras that no liveness model sees."""
    site: Path | None = None
    """A site's few samples, which are in every batch."""
    start: Path | None = None
    """A finished run whose ViT is trained on, in place of ImageNet's."""

    @staticmethod
    def of(run: Path) -> Recipe:
        try:
            return Recipe.model_validate_json((run / FILE_NAME).read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(
                f"{run} is not a training run. Name the --out folder of `nightgate-export train`."
            ) from error

    def changed(self, settings: list[str]) -> Recipe:
        """Each setting is written `section.key=value`."""
        values = self.model_dump()
        for setting in settings:
            key, _, value = setting.partition("=")
            section, _, name = key.strip().lower().replace("-", "_").partition(".")
            if not value or not isinstance(values.get(section), dict):
                raise InputError(
                    f"--set {setting}: write it as vit.depth=6, in the section gate, vit, "
                    "hallucination or low_rank. docs/training.md lists the settings."
                )
            values[section][name] = value.strip().lower()
        try:
            return Recipe.model_validate(values, strict=False)
        except ValidationError as error:
            raise InputError(f"Correct these --set options:\n{explain(error, Recipe)}") from error

    def claim(self, run: Path) -> None:
        """Going on with other settings would give weights that no recipe describes."""
        path = run / FILE_NAME
        if path.exists() and Recipe.of(run) != self:
            raise InputError(
                f"{run} was started with other settings: see {path}. "
                "Repeat those, or choose a new --out folder."
            )
        try:
            run.mkdir(parents=True, exist_ok=True)
            path.write_text(self.model_dump_json(indent=2))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Check --out.") from error
