"""The table of `nightgate bench`, with a smaller baseline, a large gallery and ONNX Runtime."""

from __future__ import annotations

import os

# Read once, when NumPy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OPENCV_LOG_LEVEL"] = "ERROR"

from unittest.mock import patch

from edge.config import load_config
from edge.demo import bench
from edge.matching import gallery, space
from edge.pipeline import Pipeline

ROUNDS = 100


def close_call(pipeline: Pipeline, day: bench.Images) -> bench.Case:
    """The slowest grant: the bands agree only once hallucinated, and the mirror image is needed."""
    decide = bench.decision(pipeline, day, bench.gallery_of(pipeline, 100))

    def at_its_slowest() -> object:
        with (
            patch.object(gallery, "SECOND_LOOK_WITHIN", 99),
            patch.object(space, "PLAINLY_ONE_FACE_RATE", 1e-30),
        ):
            return decide()

    return at_its_slowest


def main() -> None:
    config = load_config(None)
    pipeline, on_onnx = Pipeline(config), Pipeline(config.with_runtime("onnx"))
    day, night = bench.demo_pairs(pipeline)
    usual, crowd = bench.usual_cases(pipeline, 100), bench.gallery_of(pipeline, 100_000)
    by_day = usual["Decision: both bands, by day"]
    cases: dict[str, bench.Case] = {
        bench.BASELINE: bench.opencv_baseline(pipeline.bundle, day["vis"]),
        "The same, detecting at 320 x 240": bench.opencv_baseline(pipeline.bundle, day["vis"], 2),
        "A visit: three decisions by day": lambda: [by_day() for _ in range(config.access.frames)],
        "By day, 100,000 people": bench.decision(pipeline, day, crowd),
        "At night, 100,000 people": bench.decision(pipeline, night, crowd),
        "By day, a close call in both checks": close_call(pipeline, day),
        "By day, on ONNX Runtime": bench.decision(on_onnx, day, bench.gallery_of(on_onnx, 100)),
        **usual,
    }
    print(*bench.table(cases, ROUNDS), sep="\n")


if __name__ == "__main__":
    main()
