"""One float network as quantized ONNX and quantized TFLite, each checked on the network's task."""

from __future__ import annotations

import hashlib
import logging
import statistics
import timeit
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge.bundle.manifest import FORMATS, Build, Format, Quantization
from edge.bundle.rewrites import rewrite
from edge.bundle.session import Model
from edge.bundle.tflite.translate import to_tflite
from edge.capture.photos import read_photo
from edge.errors import ModelError
from edge.simulate.people import COLLINS, HOPPER
from edge.vision.detect import SEARCH_SIDE
from export.convert import quantize_onnx
from export.convert.entries import Converted, known_answer, ours
from export.convert.sources import Source
from export.convert.tasks import Task, Tasks

log = logging.getLogger(__name__)

RUNTIMES = {format_: runtime for runtime, format_ in FORMATS.items()}
TIMED_RUNS = 20
# Rounding moves an output by up to a tenth of its size. Log odds near zero are held to more.
MAX_GAP, LEAST_SIZE = 0.2, 3.0
# A network that errs more often than this is untrained, the wrong way round, or fed wrongly.
WORST_ERROR = 0.2
_FACES = ((COLLINS, 0, 85), (HOPPER, 70, 125))


@dataclass(frozen=True)
class Measured:
    role: str
    form: str
    size: int
    time_ms: float
    task: str
    error: float
    loss: float | None


@dataclass(frozen=True)
class Built:
    converted: Converted
    model: Model
    """The TFLite build, which terminals run by default."""
    measured: list[Measured]


def build(source: Source, tasks: Tasks, old_tflite: bool, allow_poor: bool) -> Built:
    """Raises if even int8 weights alone lose too much, in either format."""
    entry = source.entry
    if entry.rewrite == "sface_int8":
        ranges = quantize_onnx.sface_ranges(source, tasks.samples("vis"))
        source = replace(source, entry=entry.model_copy(update={"int8_ranges": ranges}))
    task = tasks.of(source.role, source.model)
    in_float = _measure(source.model, "float ONNX", source.content, task, None)
    if in_float.error > WORST_ERROR:
        _object_to_poor(source, in_float, allow_poor)
    files, builds, models, measured = {}, {}, {}, [in_float]
    for format_ in RUNTIMES:
        # The detector's layers are too thin to gain from int8 sums.
        only_weights = source.role == "detector" or (old_tflite and format_ == "tflite")
        ways: list[Quantization] = ["weights"] if only_weights else ["fast", "weights"]
        way, content, model, result = _best(source, format_, ways, tasks, task, in_float.error)
        name, digest = f"{source.role}.int8.{format_}", hashlib.sha256(content).hexdigest()
        builds[format_] = Build(
            file=name, sha256=digest, quantization=way, answer=known_answer(model)
        )
        files[name], models[format_] = content, model
        measured.append(result)
    if entry.rewrite == "sface_int8" and builds["onnx"].quantization == "fast":
        # The new ranges are kept only now that they have passed.
        entry = source.entry.model_copy(update={"int8_answer": builds["onnx"].answer})
    converted = _with_builds(replace(source, entry=entry), builds, files)
    return Built(converted, models["tflite"], measured)


def _object_to_poor(source: Source, in_float: Measured, is_allowed: bool) -> None:
    fault = f"In float, this {source.role} already scores {in_float.error:.0%} ({in_float.task})."
    if is_allowed:
        log.warning("%s Do not use this bundle at a door.", fault)
    elif source.is_own:
        raise ModelError(f"{fault} Check what it takes and gives against docs/bundles.md.")
    else:
        raise ModelError(
            f"{fault} No bundle was written. Train for longer or on more data, or, only to "
            "try the steps, add --allow-poor."
        )


def _best(
    source: Source,
    format_: Format,
    ways: list[Quantization],
    tasks: Tasks,
    task: Task,
    in_float: float,
) -> tuple[Quantization, bytes, Model, Measured]:
    for way in ways:
        form = f"{format_}, int8" + " weights" * (way == "weights")
        log.info("Checking the %s as %s.", source.role, form)
        content = _quantize(source, format_, way, tasks)
        model = Model(source.role, content, source.entry.input, RUNTIMES[format_])
        result, apart = _measure(model, form, content, task, in_float), _gap(model, source.model)
        if (loss := result.error - in_float) > task.limit + 1e-9:
            fault = (
                f"loses {100 * loss:.2f} points ({task.name}); the limit is {100 * task.limit:g}"
            )
        elif apart > MAX_GAP:
            fault = f"differs from float by {apart:.0%}; the limit is {MAX_GAP:.0%}"
        else:
            return way, content, model, result
        log.warning("That %s.", fault)
    raise ModelError(
        f"As {form}, the {source.role} {fault}. No bundle was written. Try another model."
    )


def _gap(model: Model, in_float: Model) -> float:
    """The worst output's, on the two portraits. The formats share templates and thresholds."""
    side = _side(model)
    faces = [read_photo(path)[top : top + 280, left : left + 280] for path, top, left in _FACES]
    pictures = [cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA) for face in faces]
    return max(
        float(np.linalg.norm(ours - theirs) / max(float(np.linalg.norm(theirs)), LEAST_SIZE))
        for picture in pictures
        for ours, theirs in zip(model.run_image(picture), in_float.run_image(picture), strict=False)
    )


def _quantize(source: Source, format_: Format, way: Quantization, tasks: Tasks) -> bytes:
    if format_ == "tflite":
        return to_tflite(source.content, source.entry.input.shape, way)
    if way == "weights":
        return quantize_onnx.int8_weights(source)
    if source.entry.rewrite == "sface_int8":
        return rewrite(source.content, source.entry, "onnx")
    if source.role == "vit":
        return quantize_onnx.dynamic_int8(source)
    return quantize_onnx.static_int8(
        source, tasks.samples("vis" if source.role == "recogniser" else "nir")
    )


def _measure(
    model: Model, form: str, content: bytes, task: Task, in_float: float | None
) -> Measured:
    side = _side(model)
    picture = np.zeros((side, side, 3), np.uint8)
    times = timeit.repeat(lambda: model.run_image(picture), number=1, repeat=TIMED_RUNS)
    error = task.error(model)
    loss = None if in_float is None else error - in_float
    return Measured(
        model.name, form, len(content), 1000 * statistics.median(times), task.name, error, loss
    )


def _side(model: Model) -> int:
    return SEARCH_SIDE if model.name == "detector" else model.input.shape[-1]


def _with_builds(source: Source, builds: dict[Format, Build], files: dict[str, bytes]) -> Converted:
    """A GPU, and the next conversion, need the detector's and the recogniser's float files."""
    entry = source.entry
    if source.role in ("detector", "recogniser"):
        own = {} if entry.hub_repo else {entry.file: source.content}
    else:
        content = files.pop(builds.pop("onnx").file)
        kept = ours(source.role, content, entry.input, entry.training_data, licence=entry.licence)
        entry, own = kept.entry, kept.files
    return Converted(entry.model_copy(update={"builds": builds}), own | files)
