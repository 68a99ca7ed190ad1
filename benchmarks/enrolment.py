"""`nightgate people import` on a folder of real portraits, for each photo, beside the baseline."""

from __future__ import annotations

import os

# Read once, when NumPy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OPENCV_LOG_LEVEL"] = "ERROR"

import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import cv2

from edge.capture.photos import list_photos, read_photo
from edge.config import load_config
from edge.demo import bench
from edge.pipeline import Pipeline

PHOTOS, HEIGHT = 1000, 480


def main(portraits: Path) -> None:
    """`portraits` holds PERSON/*.jpg. Each is enlarged to the height of the baseline's frame."""
    pipeline = Pipeline(load_config(None))
    baseline = bench.opencv_baseline(pipeline.bundle, bench.demo_pairs(pipeline)[0]["vis"])
    people = sorted(path for path in portraits.iterdir() if path.is_dir())[:PHOTOS]
    with tempfile.TemporaryDirectory() as scratch:
        for person in people:
            photo = read_photo(list_photos(person)[0])
            scale, folder = HEIGHT / len(photo), Path(scratch, "people", person.name)
            folder.mkdir(parents=True)
            cv2.imwrite(str(folder / "photo.jpg"), cv2.resize(photo, None, fx=scale, fy=scale))
        words = [
            str(Path(sys.executable).with_name("nightgate")),
            "people",
            "import",
            f"{scratch}/people",
        ]
        environment, started_s = (
            os.environ | {"NIGHTGATE_STATE": f"{scratch}/state"},
            time.perf_counter(),
        )
        done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
        took_s = time.perf_counter() - started_s
    enrolled = len(people) - int(done.stdout.rstrip(".\n").rpartition(" ")[2])
    each_ms = 1000 * took_s / enrolled
    baseline_ms = 1000 * statistics.median(timeit.repeat(baseline, number=1, repeat=50))
    print(f"{enrolled} of {len(people)} photos were enrolled, in {took_s:.1f} s with start-up.")
    print(f"For each of those: {each_ms:.1f} ms, or {each_ms / baseline_ms:.2f} of the baseline.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
