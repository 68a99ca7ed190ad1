"""The manifest: what a bundle holds, how to feed each model, and where its thresholds lie."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Literal, get_args

from pydantic import Field, ValidationError, model_validator

from edge.errors import ModelError
from edge.validation import Strict, explain
from edge.values import Runtime

FILE_NAME = "manifest.json"
MAX_BYTES = 1_000_000
# People who are enrolled and seen by one NIR camera in one room score at least this much higher
# against each other than in a mix of rooms, or by day.
SAME_NIR_CAMERA = 0.1

GateRole = Literal["reflectance", "colour_texture", "grey_texture"]
Role = Literal["detector", GateRole, "vit", "hallucination", "recogniser", "low_rank"]
GATE_ROLES: tuple[GateRole, ...] = get_args(GateRole)
ROLES: tuple[Role, ...] = get_args(Role)
NeuralRole = Literal["detector", "vit", "hallucination", "recogniser"]
NEURAL_ROLES: tuple[NeuralRole, ...] = get_args(NeuralRole)
Format = Literal["onnx", "tflite"]
FORMATS: dict[Runtime, Format] = {"onnx": "onnx", "litert": "tflite"}
"""The build that each runtime takes. A GPU takes none: it runs the float file."""
Quantization = Literal["fast", "weights"]
"""Sums in int8 too, or only the weights stored so."""
ReflectanceFeatures = Literal[
    "dog",
    "dog-spectrum",
    "dog-both",
    "high-frequencies",
    "ltv-illumination",
    "ltv-albedo",
    "ltv-both",
]
BandPair = Literal["vis-vis", "vis-nir", "nir-nir"]


class Input(Strict):
    """Pictures are scaled so that black is `low` and white is `high`. Features go in unchanged."""

    shape: list[int]
    channels: Literal["bgr", "rgb", "grey", "features"]
    low: float = 0.0
    high: float = 1.0


class File(Strict):
    file: str = Field(pattern=r"^\w[\w.-]*$")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


class Build(File):
    quantization: Quantization
    answer: list[float]


class ModelEntry(File):
    """Its file is ONNX, and names the model. Its builds are the same model, and share templates."""

    licence: str
    training_data: str
    input: Input
    answer: list[float]
    """Evenly spaced values of the model's output for the test pattern."""
    builds: dict[Format, Build] = Field(default_factory=dict)
    hub_repo: str | None = None
    """Set for other people's models, which are kept in the models folder and not in the bundle."""
    rewrite: Literal["any_size", "sface_int8"] | None = None
    int8_ranges: list[tuple[float, float]] = Field(default_factory=list)
    int8_answer: list[float] = Field(default_factory=list)
    """These two are for `sface_int8`, whose fixed ranges suit faces and not the test pattern."""
    features: ReflectanceFeatures | None = None
    reject_below: float | None = None
    """These two are for the gate's models, which a bundle may leave out."""


class Tail(Strict):
    """Strangers' similarity: one pair in 1,000 passes `base`, ten times fewer each `per_decade`."""

    base: float
    per_decade: float

    @staticmethod
    def loosest(width: int) -> Tail:
        """That of random directions in so many dimensions. No recogniser's can lie lower."""
        return Tail(base=3 / math.sqrt(width), per_decade=0.45 / math.sqrt(width))


class Thresholds(Strict):
    attack_below: float = Field(gt=0, lt=1)
    live_from: float = Field(ge=0.5, lt=1)
    """Between these two the ViT cannot tell."""
    far_allowance: float = Field(ge=0, le=10)
    """Added to the log odds of the far crop, in which a room's furniture can look like a frame."""
    same_face: float = Field(gt=0, lt=1)
    """The least similarity between the two bands' views of one face."""
    tails: dict[BandPair, Tail] = Field(min_length=3)
    mean_face: list[float] = Field(min_length=16)
    mean_hallucinated: list[float]
    """The training people's mean embeddings, which are taken off before any comparison."""
    fitted_to: str
    """The SHA-256 of the recogniser to which these and the low-rank transform belong."""

    @model_validator(mode="after")
    def _is_safe(self) -> Thresholds:
        if len(self.mean_hallucinated) != len(self.mean_face):
            raise ValueError("mean_face and mean_hallucinated differ in length")
        least = Tail.loosest(len(self.mean_face))
        for pair, tail in self.tails.items():
            base = self.tails["vis-vis"].base + SAME_NIR_CAMERA if pair == "nir-nir" else least.base
            if tail.base < base or tail.per_decade < least.per_decade:
                raise ValueError(
                    f"the {pair} tail would let strangers in. Larger is stricter: base should be "
                    f"at least {base:.3f}, and per_decade {least.per_decade:.3f}"
                )
        return self


class Manifest(Strict):
    format_version: Literal[1]
    target: str = "any"
    runtime: Runtime = "litert"
    models: dict[Role, ModelEntry]
    thresholds: Thresholds

    @model_validator(mode="after")
    def _is_complete(self) -> Manifest:
        if missing := set(ROLES) - set(GATE_ROLES) - set(self.models):
            raise ValueError(f"these models are missing: {', '.join(sorted(missing))}")
        for role, entry in self.models.items():
            if (entry.reject_below is not None) != (role in GATE_ROLES):
                raise ValueError(f"{role}: the gate's models, and no others, need reject_below")
            if (entry.features is not None) != (role == "reflectance"):
                raise ValueError(f"{role}: the reflectance model, and no other, needs features")
        if self.thresholds.fitted_to != self.models["recogniser"].sha256:
            raise ValueError(
                "the thresholds and low-rank transform were fitted to another recogniser; "
                "refit them with `nightgate-export train` and `convert`"
            )
        return self


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ModelError(f"{path} is over {MAX_BYTES:,} bytes, so it is no bundle manifest.")
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise ModelError(
            f"Cannot read {path}: {error.strerror}. Name a folder that `nightgate-export convert` "
            f"wrote, which has {FILE_NAME} straight in it."
        ) from error
    except ValidationError as error:
        raise ModelError(
            f"{path} is not a manifest that this version can use:\n{explain(error, Manifest)}\n"
            "Copy the bundle again, or remake it with `nightgate-export convert`."
        ) from error
