"""Commissioning on the terminal's own cameras, one prompt at a time."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from edge.config import Config
from edge.daemon.cameras import Cameras
from edge.errors import ConfigError, InputError
from edge.operations.arming import note_camera
from edge.operations.commission.presentations import (
    LIVE,
    MAX_SHOTS,
    Presentation,
    Shot,
    present,
    take_shot,
)
from edge.operations.commission.run import Result, commission
from edge.operations.commission.trial import FRAMES
from edge.pipeline import Pipeline, digest
from edge.store.lock import sole_terminal
from edge.values import Band, Mode, Reason
from edge.vision.sighting import sight

log = logging.getLogger(__name__)

SHOWING_S = 3.0
MAX_TRIES = 5
_POSES = (
    "straight on",
    "a step nearer",
    "a step further back",
    "a little to the left",
    "a little to the right",
    "close up",
    "a little higher",
    "a little lower",
)
_PEOPLE = (("First person: stand", LIVE, 8), ("Second person: stand", LIVE, 8))
_NO_EDGES = "Hold a laser print with a small face and wide margins, its edges far out"
_BY_DAY = (
    ("Hold a printed face", "print", 5),
    (_NO_EDGES, "print", 3),
    ("Hold a face on a screen", "screen", 8),
)
# A screen shows nothing in NIR, and neither does most inkjet colour, so they would prove nothing.
_AT_NIGHT = (("Hold a black-and-white laser print of a face", "print", 12), (_NO_EDGES, "print", 4))


class _Watcher:
    def __init__(self, config: Config) -> None:
        self._config = config

    def report_fault(self, reason: str, message: str) -> None:
        log.error("%s", message)

    def clear_fault(self, reason: str) -> None:
        log.info("The fault %s is over.", reason)

    def camera_opened(self, band: Band, identity: str) -> None:
        note_camera(self._config, band, identity)


def commission_on_cameras(
    config: Config, band: Band | None, ask: Callable[[str], None]
) -> Iterator[Result]:
    """Each mode that the fitted cameras have, or only `band`'s. `ask` returns once all is set."""
    chosen, pipeline = _modes(config, band), Pipeline(config)
    with (
        sole_terminal(config.terminal.state),
        closing(Cameras(config.cameras, _Watcher(config), patient=False)) as cameras,
    ):
        for mode in chosen:
            steps = [
                (f"{action}, {_POSES[number % len(_POSES)]}.", kind)
                for action, kind, count in (*_PEOPLE, *(_AT_NIGHT if mode == "nir" else _BY_DAY))
                for number in range(count)
            ]
            shown = [
                _showing(pipeline, cameras, mode, kind, f"[{mode} {n}/{len(steps)}] {text}", ask)
                for n, (text, kind) in enumerate(steps, 1)
            ]
            yield commission(config, pipeline, mode, shown)


def _modes(config: Config, band: Band | None) -> list[Mode]:
    fitted = config.cameras.fitted
    if not fitted or (band and band not in fitted):
        raise ConfigError(
            f"No {band + ' ' if band else ''}camera is configured. Add it under [cameras], or "
            "commission from recordings with --live and --attack."
        )
    possible = config.cameras.modes
    return [mode for mode in possible if band is None or (mode == "nir") == (band == "nir")]


def _showing(
    pipeline: Pipeline,
    cameras: Cameras,
    mode: Mode,
    kind: str,
    prompt: str,
    ask: Callable[[str], None],
) -> Presentation:
    advice = ""
    for _ in range(MAX_TRIES):
        ask(advice + prompt)
        shots, problem = _capture(pipeline, cameras, mode)
        if len(shots) >= FRAMES:
            return present(pipeline, kind, shots)
        advice = f"No usable face ({problem.value}). {problem.hint} Again: "
    raise InputError(
        f"No usable face in {MAX_TRIES} tries ({problem.value}). Check the camera's aim and light. "
        "In NIR, use a print that shows there, such as a black-and-white laser print."
    )


def _capture(pipeline: Pipeline, cameras: Cameras, mode: Mode) -> tuple[list[Shot], Reason]:
    shots: dict[int, Shot] = {}
    problem, started_s = Reason.TOO_FEW_FRAMES, time.monotonic()
    while len(shots) < MAX_SHOTS and time.monotonic() - started_s < SHOWING_S:
        pair = cameras.next_pair(0.2)
        if pair is None or pair.time_s < started_s:
            continue
        # Samples must be exposed as faces will be at the door.
        cameras.meter(sight(pair, pipeline.detector).place)
        # Night can be commissioned by day: the visible stream is simply left out.
        if mode == "nir":
            pair = replace(pair, images={"nir": pair.images["nir"]})
        shot = take_shot(pipeline, pair, mode)
        if isinstance(shot, Shot):
            shots[digest(shot.views[0])] = shot
        else:
            problem = shot
    return list(shots.values()), problem
