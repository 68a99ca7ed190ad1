"""Writing a bundle from a finished training run."""

from __future__ import annotations

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from edge.bundle.loader import Bundle
from edge.bundle.manifest import FILE_NAME, ROLES, Input, Manifest, ModelEntry, Role, Thresholds
from edge.bundle.rewrites import rewrite
from edge.bundle.session import Model, to_tensor
from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.liveness.gate import GATE_ROLES
from edge.matching.embed import Embedder
from edge.matching.thresholds import similarity_at
from edge.vision.detect import Detector
from export.convert import networks
from export.convert.recogniser import int8_ranges
from export.convert.tails import measure_tails
from export.datasets import folders
from export.datasets.faces import read_as_nir
from export.train import hallucination, vit_model
from export.train.recipe import Recipe, Stage
from export.train.run import weights

CALIBRATION_FACES = 48
# Chosen on the tuning cameras, held out: docs/accuracy.md.
ATTACK_BELOW, LIVE_FROM = 0.4, 0.7
# Two different people pass for one face across the bands this often.
SAME_FACE_RATE = 1e-4


@dataclass(frozen=True)
class _Converted:
    entry: ModelEntry
    content: bytes
    model: Model


def convert(run: Path, data: Path, base: Bundle, out: Path) -> Manifest:
    """`out` appears whole or not at all."""
    if out.exists():
        raise InputError(f"{out} already exists. Choose a new --out folder, or remove that one.")
    faces = folders.lfw(data, folders.ALIGNED, "train")
    faces = faces[:: max(1, len(faces) // CALIBRATION_FACES)]
    models = _ours(run, data, faces) | _theirs(base, faces)
    loaded = {role: converted.model for role, converted in models.items()}
    embedder = Embedder(loaded["recogniser"], loaded["hallucination"], loaded["low_rank"])
    tails = measure_tails(data, Detector(loaded["detector"]), embedder)
    gate = weights(run, Stage.GATE)
    thresholds = Thresholds(
        **{role: round(gate[role][2], 4) for role in GATE_ROLES},
        attack_below=ATTACK_BELOW,
        live_from=LIVE_FROM,
        same_face=round(similarity_at(tails["vis-nir"], SAME_FACE_RATE), 4),
        tails=tails,
        fitted_to=weights(run, Stage.LOW_RANK)["fitted_to"],
    )
    entries = {role: models[role].entry for role in ROLES}
    manifest = Manifest(format_version=1, models=entries, thresholds=thresholds)
    _write(
        out, manifest, {m.entry.file: m.content for m in models.values() if not m.entry.hub_repo}
    )
    return manifest


def _ours(run: Path, data: Path, faces: list[folders.Item]) -> dict[Role, _Converted]:
    cameras = {item.domain for item in folders.camera_frames(data)} - set(Recipe.of(run).held_out)
    liveness = f"{', '.join(sorted(cameras))}, lfw-portraits, nir-faces; simulated attacks and NIR"
    matching = "lfw-aligned, with simulated NIR"
    vit, hallucinator = vit_model.AdaptiveVit(Recipe.of(run).vit), hallucination.Hallucinator()
    vit.load_state_dict(weights(run, Stage.VIT))
    hallucinator.load_state_dict(weights(run, Stage.HALLUCINATION))
    samples = [to_tensor(read_as_nir(item.path), hallucination.INPUT) for item in faces]
    transform = weights(run, Stage.LOW_RANK)["transform"].numpy()
    made: dict[Role, tuple[bytes, Input, str]] = {
        "vit": (networks.dynamic_int8(vit, vit.input), vit.input, liveness),
        "hallucination": (
            networks.static_int8(hallucinator, hallucination.INPUT, samples),
            hallucination.INPUT,
            matching,
        ),
        "low_rank": (networks.projection(transform), _features(len(transform)), matching),
    }
    for role in GATE_ROLES:
        matrix, bias, _ = weights(run, Stage.GATE)[role]
        made[role] = (
            networks.linear_score(matrix.numpy(), bias),
            _features(*matrix.shape),
            liveness,
        )
    return {
        role: _with_answer(role, _entry(role, *parts), parts[0]) for role, parts in made.items()
    }


def _theirs(base: Bundle, faces: list[folders.Item]) -> dict[Role, _Converted]:
    entry, content = base.manifest.models["recogniser"], base.content("recogniser")
    if entry.rewrite == "sface_int8":
        ranges = int8_ranges(content, entry.input, [read_photo(item.path) for item in faces])
        entry = entry.model_copy(update={"int8_ranges": ranges})
    detector = base.manifest.models["detector"]
    return {
        "recogniser": _with_answer("recogniser", entry, content),
        "detector": _with_answer("detector", detector, base.content("detector")),
    }


def _features(*shape: int) -> Input:
    return Input(shape=[1, *shape], channels="features")


def _entry(role: Role, content: bytes, convention: Input, training_data: str) -> ModelEntry:
    return ModelEntry(
        file=f"{role}.onnx",
        sha256=hashlib.sha256(content).hexdigest(),
        licence="Apache-2.0; the training data is for research use",
        training_data=training_data,
        input=convention,
        answer=[],
    )


def _with_answer(role: Role, entry: ModelEntry, content: bytes) -> _Converted:
    model = Model(role, rewrite(content, entry), entry.input)
    answer = [round(value, 4) for value in model.answer().tolist()]
    return _Converted(entry.model_copy(update={"answer": answer}), content, model)


def _write(out: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    described = manifest.model_dump_json(indent=1, exclude_defaults=True) + "\n"
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
            folder = Path(scratch, "bundle")
            folder.mkdir()
            for name, content in (files | {FILE_NAME: described.encode()}).items():
                (folder / name).write_bytes(content)
            folder.rename(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Check --out.") from error
