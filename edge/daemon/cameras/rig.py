"""The fitted cameras as one source of pairs. docs/cameras.md lists their faults."""

from __future__ import annotations

import threading
import time

from edge.capture.pairing import Pairer
from edge.config.cameras import CamerasConfig
from edge.daemon.cameras.device import Device
from edge.daemon.cameras.faults import Faults, Listener
from edge.daemon.cameras.illuminator import Illuminator
from edge.daemon.cameras.keeper import CameraKeeper
from edge.daemon.cameras.picture_watch import PictureWatch
from edge.values import Band, Box, Frame, Pair

SILENT_AFTER_S = 3.0
START_WAIT_S = 3.0
CLOSE_S = 1.0


class _Inbox:
    """Where the cameras' threads leave their frames."""

    def __init__(self, bands: list[Band], listener: Listener) -> None:
        self._pairer, self._arrived = Pairer(bands), threading.Condition()
        self._listener, self._losses = listener, 0

    def opened(self, band: Band, identity: str) -> None:
        self._listener.camera_opened(band, identity)

    def add(self, band: Band, frame: Frame) -> None:
        with self._arrived:
            self._pairer.add(band, frame)
            self._arrived.notify()

    def lost(self, band: Band) -> None:
        with self._arrived:
            self._pairer.forget(band)
            self._losses += 1

    def take(self, timeout_s: float) -> tuple[Pair | None, int]:
        """The newest pair, and how often a camera was lost before it."""
        with self._arrived:
            return self._arrived.wait_for(self._pairer.take, timeout_s), self._losses


class Cameras:
    """A camera that fails is reported and opened again, and no pair is given meanwhile.

    If one cannot be had at the start, that is raised, unless `patient`.
    """

    def __init__(self, config: CamerasConfig, listener: Listener, patient: bool) -> None:
        faults = self._faults = Faults(listener)
        self._inbox, self._losses = _Inbox([*config.fitted], listener), 0
        self._keepers = {
            band: CameraKeeper(band, camera, self._inbox, faults, patient)
            for band, camera in config.fitted.items()
        }
        self._watch = PictureWatch(config, self._keepers, faults)
        light = [Illuminator(config.illuminator, faults, patient)] if config.illuminator else []
        self._devices: list[Device] = []
        try:
            self._start([*light, *self._keepers.values()], patient)
        except BaseException:
            self.close()
            raise
        self._paired_s = time.monotonic()

    @property
    def ended(self) -> bool:
        """Only a recording ends."""
        return any(keeper.finished for keeper in self._keepers.values())

    @property
    def needs_restart(self) -> bool:
        """Whether a camera is down in a way that only a new start of the service can mend."""
        return any(keeper.needs_restart for keeper in self._keepers.values())

    @property
    def frame_rates(self) -> dict[Band, float]:
        """New frames a second, of late. For any thread."""
        return {band: keeper.frame_rate for band, keeper in self._keepers.items()}

    def next_pair(self, timeout_s: float) -> Pair | None:
        pair, losses = self._inbox.take(timeout_s)
        if losses != self._losses:
            self._losses = losses
            self._watch.camera_was_lost()
        if pair is None:
            self._note_silence()
            return None
        self._paired_s = time.monotonic()
        self._faults.end("no_frames")
        return pair if self._watch.admits(pair) else None

    def meter(self, place: Box | None) -> None:
        """Tells where the face is in the last pair, from the thread that took it."""
        self._watch.meter(place)

    def close(self) -> None:
        for device in self._devices:
            device.stopping.set()
        deadline_s = time.monotonic() + CLOSE_S
        for device in self._devices:
            device.stop(max(0.0, deadline_s - time.monotonic()))

    def end_faults(self) -> None:
        """After `close`, if other cameras take over: they know nothing of these faults."""
        self._faults.end_all()

    def _start(self, devices: list[Device], patient: bool) -> None:
        for device in devices:
            device.start()
            self._devices.append(device)
        deadline_s = time.monotonic() + START_WAIT_S
        while True:
            waiting = [device for device in devices if not device.tried.is_set()]
            if refusal := next((device.refusal for device in devices if device.refusal), None):
                raise refusal
            if not waiting or (patient and time.monotonic() > deadline_s):
                return
            waiting[0].tried.wait(0.05)

    def _note_silence(self) -> None:
        is_starting = not all(keeper.tried.is_set() for keeper in self._keepers.values())
        if is_starting or self._watch.has_fault:
            self._paired_s = time.monotonic()
        elif time.monotonic() - self._paired_s > SILENT_AFTER_S:
            silent = " and ".join(band for band, rate in self.frame_rates.items() if not rate)
            cause = (
                f"No frames from the {silent} camera" if silent else "The cameras are out of step"
            )
            self._faults.begin("no_frames", f"{cause}, so nobody is let in. Check cables and fps.")
