"""Times each stage and the whole decision beside OpenCV's YuNet + SFace, on one thread.

The cases take turns, round after round, so that a change in the machine's load hits all alike.
The frames are the demo's simulated ones; no stage's time depends on what a frame shows.
"""

from __future__ import annotations

import os

# Read once, when NumPy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OPENCV_LOG_LEVEL"] = "ERROR"

import platform
import statistics
import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from edge.bundle.loader import Bundle
from edge.capture.photos import read_photo
from edge.config import load_config
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.matching.embed import unit_length
from edge.matching.gallery import Gallery
from edge.pipeline import Pipeline, Site
from edge.values import Band, Enrolled, Image, Pair, Person, Reason
from edge.vision import quality
from edge.vision.align import far_crop, tight_crop, wide_crop

ROUNDS = 100
BASELINE = "OpenCV YuNet + SFace, one visible frame"

Cases = dict[str, Callable[[], object]]


def opencv_baseline(bundle: Bundle, frame: Image, shrink: int) -> Callable[[], object]:
    size = (frame.shape[1] // shrink, frame.shape[0] // shrink)
    detector = cv2.FaceDetectorYN.create(str(bundle.path("detector")), "", size)
    recogniser = cv2.FaceRecognizerSF.create(str(bundle.path("recogniser")), "")

    def recognise() -> object:
        face = detector.detect(cv2.resize(frame, size) if shrink > 1 else frame)[1][0]
        return recogniser.feature(recogniser.alignCrop(frame, face * shrink))

    return recognise


def gallery_of(pipeline: Pipeline, size: int) -> Gallery:
    """The demo's person, among random embeddings."""
    own = pipeline.template(read_photo(ENROLLED), "The portrait").faceprint["vis"]
    rows = enumerate(
        [own, *unit_length(np.random.default_rng(0).normal(size=(size - 1, len(own))))]
    )
    return pipeline.gallery([Enrolled(Person(str(n), ""), "vis", {"vis": row}) for n, row in rows])


def decision(
    pipeline: Pipeline, images: dict[Band, Image], gallery: Gallery
) -> Callable[[], object]:
    decide = partial(pipeline.observe, Pair(images, 0.0), Site(gallery))
    if (reason := decide().reason) is not Reason.MATCH:
        raise SystemExit(f"The pair ended early ({reason.value}), so its time would flatter us.")
    return decide


def stages(pipeline: Pipeline, images: dict[Band, Image], gallery: Gallery) -> Cases:
    frame, embed = images["vis"], pipeline.embedder.probe
    face = pipeline.detector.find(frame)[0]
    tight, wide = tight_crop(frame, face.landmarks), wide_crop(frame, face.landmarks)
    probes = dict(embed(dict.fromkeys(images, tight)))
    return {
        "Stage: detect, one band": lambda: pipeline.detector.find(frame),
        "Stage: align, three crops": lambda: [
            f(frame, face.landmarks) for f in (tight_crop, wide_crop, far_crop)
        ],
        "Stage: quality": lambda: quality.flaw(face, frame, tight),
        "Stage: gate, colour": lambda: pipeline.judge.gate(tight, colour=True),
        "Stage: gate, NIR": lambda: pipeline.judge.gate(tight, colour=False),
        "Stage: ViT, one crop": lambda: pipeline.judge.vit(wide, "vis"),
        "Stage: embed, visible": lambda: embed({"vis": tight})["vis"],
        "Stage: hallucinate and embed, NIR": lambda: embed({"nir": tight})["hallucinated"],
        "Stage: hallucinate alone": lambda: pipeline.embedder.hallucinate(tight),
        "Stage: search": lambda: gallery.search(probes),
    }


def measure(cases: Cases) -> dict[str, list[float]]:
    times_ms: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, case in cases.items():
            # A daemon repeats its work, so it finds its code and small weights in the caches.
            case()
            started_s = time.perf_counter()
            case()
            times_ms[name].append(1000 * (time.perf_counter() - started_s))
    return times_ms


def main() -> None:
    config = load_config(None)
    pipeline = Pipeline(config)
    bundle = pipeline.bundle
    day, night = (next(act_out(script, pipeline.detector)) for script in SCRIPTS[:2])
    hundred = gallery_of(pipeline, 100)
    cases: Cases = {
        BASELINE: opencv_baseline(bundle, day["vis"], 1),
        "The same, detecting at 320x240": opencv_baseline(bundle, day["vis"], 2),
        "Decision: both bands, by day": decision(pipeline, day, hundred),
        "Decision: both bands, at night": decision(pipeline, night, hundred),
        "Decision: visible camera alone": decision(pipeline, {"vis": day["vis"]}, hundred),
        "Decision: by day, 10,000 people": decision(pipeline, day, gallery_of(pipeline, 10_000)),
        **stages(pipeline, day, hundred),
    }
    times_ms = measure(cases)
    baseline_ms = statistics.median(times_ms[BASELINE])
    print(f"{platform.machine()}, one thread, 640x480, 100 people enrolled, {ROUNDS} rounds\n")
    print("| | Median, ms | 95th percentile, ms | Of the baseline |\n|---|---|---|---|")
    for name, times in times_ms.items():
        median, slow = np.percentile(times, [50, 95])
        print(f"| {name} | {median:.2f} | {slow:.2f} | {median / baseline_ms:.2f} |")


if __name__ == "__main__":
    main()
