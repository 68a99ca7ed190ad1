"""Feeding the terminal: from cameras until it is stopped, or from recordings to their end."""

from __future__ import annotations

import ctypes
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from edge.capture.recording import recorded_pairs
from edge.config import Config
from edge.daemon.cameras import Cameras
from edge.daemon.terminal import Terminal
from edge.errors import ConfigError, InputError
from edge.pipeline import Pipeline
from edge.store.events import Event
from edge.values import Band, Observation, Pair

log = logging.getLogger(__name__)

WAIT_S = 0.2


def run(config: Config, on_event: Callable[[Event], None]) -> None:
    """The daemon. It ends on KeyboardInterrupt, or with a recording that does not loop."""
    fitted = config.cameras.fitted
    if not fitted:
        raise ConfigError(
            "No camera is configured. Add [cameras.nir], [cameras.vis] or both to the file that "
            "--config names, or try `nightgate demo`."
        )
    recorded = any(camera.driver == "recording" for camera in fitted.values())
    with (
        Terminal(config, Pipeline(config), on_event, replayed=recorded).running() as terminal,
        closing(Cameras(fitted, terminal)) as cameras,
    ):
        steps = watch(terminal, cameras)
        # After the first frame, by when a changed camera has disarmed its modes.
        next(steps, None)
        _give_back_memory()
        _announce(config, terminal)
        for _ in steps:
            pass
        terminal.finish_pulse()


def watch(terminal: Terminal, cameras: Cameras) -> Iterator[tuple[Pair, Observation] | None]:
    """Handles each newest pair and yields it, or yields None after a short wait for one."""
    while not cameras.ended:
        if pair := cameras.next_pair(WAIT_S):
            yield pair, terminal.handle(pair)
        else:
            terminal.pass_time(time.monotonic())
            yield None


def replay(config: Config, sources: Mapping[Band, Path], on_event: Callable[[Event], None]) -> None:
    """Every recorded frame, as fast as it can be judged, with the configured door and broker."""
    pairs = recorded_pairs(sources)
    with Terminal(config, Pipeline(config), on_event, replayed=True).running() as terminal:
        try:
            for pair in pairs:
                terminal.handle(pair)
        except InputError:
            terminal.finish_pulse()
            raise
        terminal.end_visit()
        terminal.finish_pulse()


def _give_back_memory() -> None:
    """Loading frees about 100 MB that glibc would otherwise keep."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _announce(config: Config, terminal: Terminal) -> None:
    states = (
        f"Mode {mode} is armed ({terminal.armed[mode]})."
        if mode in terminal.armed
        else f"Mode {mode} is not armed, and never unlocks."
        for mode in config.cameras.modes
    )
    log.info("Terminal %s is watching. %s", config.terminal.id, " ".join(states))
