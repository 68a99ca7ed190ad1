"""Keeping one camera open, whatever it does."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from edge.capture import jetson
from edge.capture.camera import Camera, open_camera, upright
from edge.capture.hang import FIRST_FRAME_S, STALL_S, START_S, CameraHung
from edge.capture.health import CameraFrozen, Freeze
from edge.config.cameras import CameraConfig
from edge.daemon.cameras.device import Device
from edge.daemon.cameras.faults import Faults
from edge.daemon.worker import RETRY_S, describe
from edge.values import Band, Frame

CHECK_EVERY_S = 0.2
# The driver's own timeout comes first, since it can name the cause and let go of the camera.
GRACE_S = 1.0
CLOSE_S = 0.6
MAX_STUCK_THREADS = 8
# A restart takes the door and the broker away for a moment, so it is the last thing tried.
STUCK_S, ARGUS_STUCK_S = 30.0, 300.0
# A camera that gives a frame or two and fails again has not come back.
PROOF_FRAMES = 5
RATE_OVER_S = 2.0

_KINDS: dict[type[Exception], str] = {CameraHung: "_hung", CameraFrozen: "_frozen"}


class Sink(Protocol):
    def opened(self, band: Band, identity: str) -> None: ...

    def add(self, band: Band, frame: Frame) -> None: ...

    def lost(self, band: Band) -> None:
        """None of the frames that it gave so far may be used now."""


class _Stream:
    """One opening of a camera, on a thread that is left behind if the driver never returns."""

    def __init__(
        self,
        config: CameraConfig,
        opened: Callable[[str], None],
        take: Callable[[Frame], None],
        stops: Callable[[], float],
    ) -> None:
        self._config, self._opened, self._take, self._stops = config, opened, take, stops
        self.over = threading.Event()
        self.error: Exception | None = None
        self.due_s = time.monotonic() + START_S + GRACE_S
        self.thread = threading.Thread(target=self._run, name=f"read {config.source}", daemon=True)
        self.thread.start()

    def _run(self) -> None:
        camera = None
        try:
            camera = open_camera(self._config)
            self._read(camera)
        except Exception as error:
            self.error = error
        # Before closing, which may never end.
        self.over.set()
        if camera:
            with suppress(Exception):
                camera.close()

    def _read(self, camera: Camera) -> None:
        if self.over.is_set():
            return
        self._opened(camera.identity)
        self.due_s, stops = time.monotonic() + FIRST_FRAME_S + GRACE_S, 0.0
        while (frame := camera.read()) and not self.over.is_set():
            self.due_s = time.monotonic() + STALL_S + GRACE_S
            self._take(frame)
            if (wanted := self._stops()) != stops:
                camera.expose(wanted)
                stops = wanted


class CameraKeeper(Device):
    """Reads all the time, so that no frame goes stale in a buffer."""

    def __init__(
        self, band: Band, config: CameraConfig, sink: Sink, faults: Faults, patient: bool
    ) -> None:
        super().__init__(f"camera-{band}", patient)
        self.stops = 0.0
        """The exposure correction that is wanted."""
        self._band, self._config, self._sink, self._faults = band, config, sink, faults
        # A recording may well show one picture for ever.
        self._freeze = None if config.driver == "recording" else Freeze(config.source)
        self._reasons = [f"camera_{band}{kind}" for kind in ("", *_KINDS.values())]
        self._arrivals: deque[float] = deque(maxlen=256)
        self._frames_to_prove = 0
        self._reopening = threading.Event()
        self._well_s = time.monotonic()
        self._left_behind: dict[threading.Thread, float] = {}
        """The readers that have not ended, and since when they should have."""

    @property
    def frame_rate(self) -> float:
        since_s = time.monotonic() - RATE_OVER_S
        recent = [time_s for time_s in self._arrivals.copy() if time_s > since_s]
        return (len(recent) - 1) / (recent[-1] - recent[0]) if len(set(recent)) > 1 else 0.0

    @property
    def needs_restart(self) -> bool:
        """A stuck reader keeps its device busy. Argus is restarted only with the service."""
        now_s, left = time.monotonic(), self._left_behind.copy()
        if any(t.is_alive() and now_s - max(s, self._well_s) > STUCK_S for t, s in left.items()):
            return True
        return now_s - self._well_s > ARGUS_STUCK_S and bool(jetson.model_of(self._config))

    def reopen(self) -> None:
        """Returns at once."""
        self._reopening.set()

    def work(self) -> None:
        while not self.stopping.is_set():
            self._left_behind = {t: s for t, s in self._left_behind.items() if t.is_alive()}
            if len(self._left_behind) < MAX_STUCK_THREADS:
                self._reopening.clear()
                stream = _Stream(self._config, self._opened, self._take, lambda: self.stops)
                ended = self._watch(stream)
                self._left_behind[stream.thread] = time.monotonic()
                stream.thread.join(CLOSE_S)
                if ended:
                    return
                # Its traceback leads back to the stream: a cycle that would keep the last frame.
                has_hung, stream.error = isinstance(stream.error, CameraHung), None
                # A hang has been a pause already.
                if has_hung:
                    continue
            self.stopping.wait(RETRY_S)

    def _watch(self, stream: _Stream) -> bool:
        """Returns once the stream is over: true at the end of a recording."""
        while not stream.over.wait(CHECK_EVERY_S):
            is_late = time.monotonic() > stream.due_s
            if is_late or self.stopping.is_set() or self._reopening.is_set():
                stream.over.set()
                if is_late:
                    self._fail(CameraHung.of(self._config.source))
                return False
        if stream.error:
            self._fail(stream.error)
        else:
            self.tried.set()
        return stream.error is None

    def _fail(self, error: Exception) -> None:
        if self.stopping.is_set() or self.gives_up(error):
            return
        self._frames_to_prove = PROOF_FRAMES
        self._sink.lost(self._band)
        self._faults.begin(f"camera_{self._band}{_KINDS.get(type(error), '')}", describe(error))
        self.tried.set()

    def _opened(self, identity: str) -> None:
        self._sink.opened(self._band, identity)

    def _take(self, frame: Frame) -> None:
        if self._freeze and self._freeze.is_repeat(frame):
            self._frames_to_prove = self._frames_to_prove and PROOF_FRAMES
            return
        if self._frames_to_prove:
            self._frames_to_prove -= 1
            if self._frames_to_prove:
                return
            self._faults.end(*self._reasons)
        self._well_s = time.monotonic()
        self._arrivals.append(self._well_s)
        self._sink.add(self._band, upright(frame, self._config))
        self.tried.set()
