"""Timing each stage and the whole decision beside OpenCV's YuNet + SFace, on one thread.

The cases take turns, round after round, so that a change in the machine's load hits all alike.
The frames are the demo's simulated ones, which are clear matches.
"""

from __future__ import annotations

import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

import cv2
import numpy as np

from edge.bundle.loader import Bundle
from edge.capture.photos import read_photo
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.errors import ModelError
from edge.matching.embed import unit_length
from edge.matching.gallery import Gallery
from edge.pipeline import Pipeline, Site
from edge.values import Band, Enrolled, Image, Pair, Person, Reason
from edge.vision import quality
from edge.vision.align import tight_crop
from edge.vision.sighting import sight

BASELINE = "OpenCV YuNet + SFace, one visible frame"

Case = Callable[[], object]
Images = dict[Band, Image]


def opencv_baseline(bundle: Bundle, frame: Image, shrink: int = 1) -> Case:
    """On the published float models, which the shipped bundle names."""
    published = Bundle(bundle.third_party)
    size = (frame.shape[1] // shrink, frame.shape[0] // shrink)
    # Fetches and verifies them.
    published.content("detector"), published.content("recogniser")
    detector = cv2.FaceDetectorYN.create(str(published.path("detector")), "", size)
    recogniser = cv2.FaceRecognizerSF.create(str(published.path("recogniser")), "")

    def recognise() -> object:
        face = detector.detect(cv2.resize(frame, size) if shrink > 1 else frame)[1][0]
        return recogniser.feature(recogniser.alignCrop(frame, face * shrink))

    return recognise


@lru_cache(maxsize=1)
def demo_pairs(pipeline: Pipeline) -> tuple[Images, Images]:
    """By day, and at night."""
    day, night = (next(act_out(script, pipeline.detector)) for script in SCRIPTS[:2])
    return day, night


def gallery_of(pipeline: Pipeline, size: int) -> Gallery:
    """The demo's person, among random embeddings."""
    own = pipeline.template(read_photo(ENROLLED), "The portrait").faceprint["vis"]
    others = np.random.default_rng(0).standard_normal((size - 1, len(own)), np.float32)
    rows = enumerate([own, *(unit_length(others) + pipeline.space.mean_face)])
    return pipeline.gallery([Enrolled(Person(str(n), ""), "vis", {"vis": row}) for n, row in rows])


def decision(pipeline: Pipeline, images: Images, gallery: Gallery) -> Case:
    decide = partial(pipeline.observe, Pair(images, 0.0), Site(gallery))
    if (reason := decide().reason) is not Reason.MATCH:
        raise ModelError(
            f"This bundle does not admit the demo's person ({reason.value}), so a decision would "
            "end early and its time would flatter. Check the bundle with `nightgate demo`."
        )
    return decide


def usual_cases(pipeline: Pipeline, people: int) -> dict[str, Case]:
    (day, night), gallery = demo_pairs(pipeline), gallery_of(pipeline, people)
    return {
        "Decision: both bands, by day": decision(pipeline, day, gallery),
        "Decision: both bands, at night": decision(pipeline, night, gallery),
        "Decision: visible camera alone": decision(pipeline, {"vis": day["vis"]}, gallery),
        **{f"Stage: {name}": case for name, case in _stages(pipeline, day, gallery).items()},
    }


def _stages(pipeline: Pipeline, images: Images, gallery: Gallery) -> dict[str, Case]:
    frame, judge, embedder = images["vis"], pipeline.judge, pipeline.embedder
    face = pipeline.detector.find(frame)[0]
    (view,) = sight(Pair({"vis": frame}, 0), pipeline.detector).views
    tight, wide, faceprint = view.tight, view.wide(judge.crop_size), dict(pipeline.probe([view]))
    return {
        "detect, one band": lambda: pipeline.detector.find(frame),
        "align, three crops": lambda: (
            tight_crop(frame, face.landmarks),
            (fresh := replace(view)).wide(judge.crop_size),
            fresh.far(judge.crop_size),
        ),
        "quality": lambda: quality.flaw(face, frame, tight),
        "gate, colour": lambda: judge.gate(tight, colour=True),
        "gate, NIR": lambda: judge.gate(tight, colour=False),
        "ViT, one of a band's two crops": lambda: judge.vit(wide, "vis"),
        "hallucinate": lambda: embedder.hallucinate(tight),
        "embed, one band": lambda: embedder.probe({"vis": tight})["vis"],
        "search": lambda: gallery.search(faceprint),
    }


def table(cases: dict[str, Case], rounds: int) -> Iterator[str]:
    times_ms: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            # A daemon repeats its work, so it finds its code and small weights in the caches.
            case()
            started_s = time.perf_counter()
            case()
            times_ms[name].append(1000 * (time.perf_counter() - started_s))
    yield f"{platform.machine()}, one thread, simulated 640 x 480 frames, {rounds} rounds\n"
    yield "| | Median, ms | 95th percentile, ms | Of the baseline |\n|---|---|---|---|"
    for name, times in times_ms.items():
        median, slow = np.percentile(times, [50, 95])
        share = f"{median / np.median(times_ms[BASELINE]):.2f}" if BASELINE in cases else "-"
        yield f"| {name} | {median:.2f} | {slow:.2f} | {share} |"
