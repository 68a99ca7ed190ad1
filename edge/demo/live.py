"""The demo on a webcam: it enrols whoever is in front of it, then watches."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from edge.config import ModelsConfig
from edge.config.cameras import CameraConfig, CamerasConfig
from edge.daemon.cameras.rig import Cameras
from edge.daemon.run import watch
from edge.daemon.terminal import Terminal
from edge.demo.picture import Card, draw
from edge.demo.stage import Stage, set_stage, summary
from edge.errors import InputError
from edge.operations.enrol import enrol
from edge.pipeline import Site
from edge.values import Observation, Pair, Reason

ENROL_WITHIN_S = 30.0
MAX_CARDS = 6


def live_demo(models: ModelsConfig, device: Path, seconds: float, picture: Path) -> None:
    camera = CameraConfig(driver="v4l2", path=device)
    cards: list[Card] = []
    with (
        set_stage(models) as stage,
        stage.terminal(replayed=False).running() as terminal,
        closing(Cameras(CamerasConfig(vis=camera), terminal, patient=False)) as cameras,
    ):
        print(f"At start-up the virtual relay received {stage.relay.received()}.")
        _enrol_visitor(stage, cameras)
        print(
            f"Enrolled you, for this demo only. For {seconds:g} s: step out of view and come back, "
            "hold up your photo on a phone, let someone else try. Ctrl-C ends it."
        )
        with suppress(KeyboardInterrupt):
            for card in _decisions(stage, terminal, cameras, seconds):
                cards = [*cards, card][-MAX_CARDS:]
    if cards:
        draw("Nightgate: live visits on one visible camera", cards, picture)
        print(f"Picture, with the faces in it: {picture}")


def _enrol_visitor(stage: Stage, cameras: Cameras) -> None:
    nobody, hint = Site(stage.pipeline.gallery([])), "The camera gave no frames."
    deadline_s = time.monotonic() + ENROL_WITHIN_S
    while time.monotonic() < deadline_s:
        if not (pair := cameras.next_pair(1.0)):
            continue
        seen = stage.pipeline.observe(pair, nobody)
        cameras.meter(seen.place)
        if seen.live:
            with suppress(InputError):
                made = {
                    "The frame": stage.pipeline.template(pair.images["vis"], "The frame", "vis")
                }
                enrol(stage.config, stage.pipeline, "You", made)
                return
        advice = Reason.CROWDED.hint if seen.live else seen.reason.hint
        if advice != hint:
            print(hint := advice)
    raise InputError(f"Nobody could be enrolled in {ENROL_WITHIN_S:g} s. {hint}")


def _decisions(
    stage: Stage, terminal: Terminal, cameras: Cameras, seconds: float
) -> Iterator[Card]:
    started_s = time.monotonic()
    with_face: tuple[Pair, Observation] | None = None
    for step in watch(terminal, cameras):
        now_s = time.monotonic()
        if step and step[1].place:
            with_face, took_ms = step, 1000 * (now_s - step[0].time_s)
        for event in stage.decisions(wait_s=0):
            terminal.finish_pulse()
            label = f"At {now_s - started_s:.1f} s"
            print(f"\n{label}\n  decision  {summary(event)}")
            if with_face:
                print(f"  time      {took_ms:.0f} ms from the last frame to its result")
                granted = bool(event.details["unlocked"])
                yield Card(label, with_face[0].images, granted, summary(event))
            print(f"  relay     {stage.relay.received()}")
        if now_s - started_s > seconds:
            return
