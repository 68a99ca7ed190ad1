"""Feeding the terminal: from cameras until it is stopped, or from recordings to their end."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from edge.capture.recording import recorded_pairs
from edge.config import Config
from edge.daemon.cameras.rig import Cameras
from edge.daemon.front_ends import open_front_ends
from edge.daemon.link import check_link
from edge.daemon.memory import give_back_memory
from edge.daemon.notify import Notifier
from edge.daemon.terminal import Terminal
from edge.errors import CameraError, ConfigError, InputError, NightgateError
from edge.operations.last_config import keep_config
from edge.pipeline import Pipeline
from edge.store.events import Event
from edge.values import Band, Observation, Pair

log = logging.getLogger(__name__)

WAIT_S = 0.2


def run(read_config: Callable[[], Config], reload_asked: threading.Event, patient: bool) -> None:
    """The daemon. It ends on KeyboardInterrupt, or with a recording that does not loop.

    If `patient`, a device or a certificate that is missing is a fault, and is waited for.
    """
    config, notifier = _with_cameras(read_config()), Notifier()
    if not patient:
        check_link(config)
    # Events go to the store and the broker only: erasure could not reach names in a system log.
    terminal = Terminal(config, Pipeline(config), lambda _: None, _is_recorded(config))
    with terminal.running(patient):
        keep_config(config)
        open_front_ends(terminal)
        try:
            while _serve(terminal, notifier, read_config, reload_asked, patient):
                patient = True
            terminal.finish_pulse()
        finally:
            notifier.stopping()


def watch(terminal: Terminal, cameras: Cameras) -> Iterator[tuple[Pair, Observation] | None]:
    """Handles each newest pair and yields it, or yields None after a short wait for one."""
    terminal.gauges.frame_rates = lambda: cameras.frame_rates
    while not cameras.ended:
        if pair := cameras.next_pair(WAIT_S):
            seen = terminal.handle(pair)
            cameras.meter(seen.place)
            yield pair, seen
        else:
            terminal.pass_time(time.monotonic())
            yield None


def replay(config: Config, sources: Mapping[Band, Path], on_event: Callable[[Event], None]) -> None:
    """Every recorded frame, as fast as it can be judged, with the configured door and broker."""
    pairs = recorded_pairs(sources)
    check_link(config)
    with Terminal(config, Pipeline(config), on_event, replayed=True).running() as terminal:
        open_front_ends(terminal, replay=True)
        try:
            for pair in pairs:
                terminal.handle(pair)
        except InputError:
            terminal.finish_pulse()
            raise
        terminal.end_visit()
        terminal.finish_pulse()


def _serve(
    terminal: Terminal,
    notifier: Notifier,
    read_config: Callable[[], Config],
    reload_asked: threading.Event,
    patient: bool,
) -> bool:
    """Returns true when a reload has changed the cameras, and false when they have ended."""
    fitted = terminal.config.cameras
    with closing(Cameras(fitted, terminal, patient)) as cameras:
        steps = watch(terminal, cameras)
        # After the first frame, by when a changed camera has disarmed its modes.
        next(steps, None)
        give_back_memory()
        notifier.ready(_announce(terminal))
        for _ in steps:
            notifier.alive()
            if cameras.needs_restart:
                terminal.finish_pulse()
                raise CameraError("A camera is stuck, and only a restart can free it.")
            if reload_asked.is_set():
                reload_asked.clear()
                _reload(terminal, read_config)
                if terminal.config.cameras != fitted:
                    cameras.close()
                    cameras.end_faults()
                    return True
    return False


def _reload(terminal: Terminal, read_config: Callable[[], Config]) -> None:
    """The door's thread runs on throughout. If anything is refused, the old settings stay."""
    old = terminal.config
    try:
        new = _with_cameras(read_config())
        if _needing_a_restart(new) != _needing_a_restart(old):
            raise ConfigError("Changes to [terminal], [models] or recordings need a restart.")
        check_link(new)
        _apply(terminal, new)
    except NightgateError as error:
        if terminal.config is not old:
            _apply(terminal, old)
        terminal.report_fault("reload", f"The configuration was not reloaded. {error}")
    else:
        keep_config(new)
        terminal.clear_fault("reload")
        log.info("The configuration is reloaded.")


def _needing_a_restart(config: Config) -> object:
    return config.terminal, config.models, _is_recorded(config)


def _apply(terminal: Terminal, config: Config) -> None:
    terminal.reconfigure(config)
    terminal.front_ends.close()
    # Whatever still holds is reported again, but a broker that is no longer configured never is.
    for reason in ("broker", "events_refused", "fleet_behind"):
        terminal.clear_fault(reason)
    open_front_ends(terminal)


def _with_cameras(config: Config) -> Config:
    if not config.cameras.fitted:
        raise ConfigError(
            "No camera is configured. Run `nightgate init`, add [cameras.nir], [cameras.vis] or "
            "both to the file that --config names, or try `nightgate demo`."
        )
    return config


def _is_recorded(config: Config) -> bool:
    return any(camera.driver == "recording" for camera in config.cameras.fitted.values())


def _announce(terminal: Terminal) -> str:
    states = (
        f"Mode {mode} is armed ({terminal.armed[mode]})."
        if mode in terminal.armed
        else f"Mode {mode} is not armed, and never unlocks."
        for mode in terminal.config.cameras.modes
    )
    watching = f"Terminal {terminal.config.terminal.id} is watching."
    log.info("%s %s", watching, " ".join(states))
    return watching
