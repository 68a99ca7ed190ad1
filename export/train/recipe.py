"""The settings of a training run. The defaults made the shipped weights."""

from __future__ import annotations

from enum import Enum
from pathlib import Path

from pydantic import ValidationError

from edge.errors import InputError
from edge.validation import Strict

FILE_NAME = "recipe.json"


class Stage(str, Enum):
    GATE = "gate"
    VIT = "vit"
    HALLUCINATION = "hallucination"
    LOW_RANK = "low-rank"


class VitRecipe(Strict):
    steps: int = 2000
    depth: int = 6
    size: int = 112
    adapters: int = 2
    """K, the bottlenecks in each ensemble. With 0, only the head learns."""
    cosine_loss: bool = True
    fwt: bool = True
    seed: int = 0


class Recipe(Strict):
    vit: VitRecipe = VitRecipe()
    hallucination_steps: int = 2000
    gate_samples: int = 4000
    held_out: tuple[str, ...] = ()
    """Cameras that no liveness model sees."""

    @staticmethod
    def of(run: Path) -> Recipe:
        try:
            return Recipe.model_validate_json((run / FILE_NAME).read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(
                f"{run} is not a training run. Name the --out folder of `nightgate-export train`."
            ) from error

    def claim(self, run: Path) -> None:
        """Going on with other settings would give weights that no recipe describes."""
        path = run / FILE_NAME
        if path.exists() and Recipe.of(run) != self:
            raise InputError(
                f"{run} was started with other settings ({Recipe.of(run)}). "
                "Repeat those, or choose a new --out folder."
            )
        try:
            run.mkdir(parents=True, exist_ok=True)
            path.write_text(self.model_dump_json(indent=2))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Check --out.") from error
