"""`nightgate bench`."""

from __future__ import annotations

from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import load_config


def bench(
    rounds: Annotated[int, typer.Option(min=1, max=10_000, help="Times to run each case.")] = 30,
    people: Annotated[int, typer.Option(min=1, max=200_000, help="The gallery's size.")] = 100,
    baseline: Annotated[bool, typer.Option(help="Time OpenCV too. Needs its two models.")] = True,
    config: ConfigFile = None,
) -> None:
    """Time each stage and a whole decision on this machine. Touches no camera, door or store."""
    from edge.demo import bench
    from edge.pipeline import Pipeline

    pipeline = Pipeline(load_config(config))
    cases = bench.usual_cases(pipeline, people)
    if baseline:
        frame = bench.demo_pairs(pipeline)[0]["vis"]
        cases = {bench.BASELINE: bench.opencv_baseline(pipeline.bundle, frame), **cases}
    print(*bench.table(cases, rounds), sep="\n")
