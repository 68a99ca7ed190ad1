"""Guided commissioning at the command line, with a daemon running or with none."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from edge.bundle.loader import Bundle
from edge.config import Config
from edge.daemon.cameras.rig import Cameras
from edge.daemon.control import answering
from edge.daemon.guide import CameraGuide
from edge.errors import InputError, NightgateError, NotRunningError
from edge.operations.arming import note_camera
from edge.operations.commission.steps import Progress, modes_for, steps_of
from edge.operations.control import ask
from edge.store.lock import sole_terminal
from edge.values import Band, Mode, Pair
from edge.vision.detect import Detector
from edge.vision.sighting import sight

log = logging.getLogger(__name__)

POLL_S = 0.05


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
    config: Config, band: Band | None, prompt: Callable[[str], None]
) -> Iterator[Progress]:
    """How each mode ended, or only `band`'s. `prompt` returns once all is set."""
    chosen = modes_for(config, band)
    with _guide_at_hand(config):
        for mode in chosen:
            ask(config, "commission_begin", mode=mode)
            try:
                ended = _follow(config, mode, prompt)
            finally:
                # Or the door would stay out of service after a Ctrl-C.
                with suppress(NightgateError):
                    ask(config, "commission_cancel")
            yield ended


def _follow(config: Config, mode: Mode, prompt: Callable[[str], None]) -> Progress:
    steps = steps_of(mode)
    while not (now := _progress(config)).is_over:
        if now.phase == "waiting":
            again = now.advice and f"{now.advice} Again: "
            prompt(f"{again}[{mode} {now.done + 1}/{len(steps)}] {steps[now.done].prompt}")
            ask(config, "commission_look", step=now.done)
        time.sleep(POLL_S)
    if now.phase == "stopped":
        raise InputError(now.advice)
    return now


def _progress(config: Config) -> Progress:
    if (found := ask(config, "commission_progress")) is None:
        raise InputError("The terminal was reloaded or restarted meanwhile. Commission again.")
    return Progress.model_validate(found)


@contextmanager
def _guide_at_hand(config: Config) -> Iterator[None]:
    """Inside it, the control socket answers for a guide: the daemon's, or else our own."""
    try:
        ask(config, "commission_progress")
    except NotRunningError:
        pass
    else:
        yield
        return
    state, detector = config.terminal.state, Detector(Bundle.of(config).load("detector"))

    def next_pair(timeout_s: float) -> Pair | None:
        if pair := cameras.next_pair(timeout_s):
            # Samples must be exposed as faces will be at the door.
            cameras.meter(sight(pair, detector).place)
        return pair

    with (
        sole_terminal(state),
        closing(Cameras(config.cameras, _Watcher(config), patient=False)) as cameras,
        closing(CameraGuide(config, next_pair)) as guide,
        answering(state, guide.actions),
    ):
        yield
