"""One thread for each camera, reading all the time so that no frame goes stale in a buffer."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

from edge.capture.camera import Camera, open_camera
from edge.capture.pairing import Pairer
from edge.config.cameras import CameraConfig, CamerasConfig
from edge.daemon.worker import Worker
from edge.values import Band, Box, Frame, Pair

SILENT_AFTER_S = 3.0
CLOSE_S = 1.0


class Listener(Protocol):
    def report_fault(self, reason: str, message: str) -> None: ...

    def clear_fault(self, reason: str) -> None:
        """Called once a fault that was reported is over."""

    def camera_opened(self, band: Band, identity: str) -> None:
        """Called before any of that camera's frames is used."""


class Cameras:
    """Opens every camera or raises. One that fails later is reported, and opened again."""

    def __init__(self, config: CamerasConfig, listener: Listener, patient: bool = False) -> None:
        configs = CamerasConfig.model_validate(config).fitted
        self._pairer, self._listener = Pairer(configs), listener
        self._arrived = threading.Condition()
        self._readers: list[_Reader] = []
        try:
            for band, camera in configs.items():
                self._readers.append(_Reader(band, camera, self._add, listener, patient))
                self._readers[-1].start()
        except BaseException:
            self.close()
            raise
        self._paired_s: float | None = time.monotonic()

    @property
    def ended(self) -> bool:
        """Only a recording ends."""
        return any(reader.finished for reader in self._readers)

    @property
    def frame_rates(self) -> dict[Band, float]:
        since_s = time.monotonic() - 2
        return {r.band: sum(t > since_s for t in tuple(r.times)) / 2 for r in self._readers}

    def meter(self, place: Box | None) -> None:
        self._place = place

    def next_pair(self, timeout_s: float) -> Pair | None:
        with self._arrived:
            pair = self._arrived.wait_for(self._pairer.take, timeout_s)
        if pair:
            self._paired_s = time.monotonic()
        elif self._paired_s and time.monotonic() - self._paired_s > SILENT_AFTER_S:
            self._paired_s = None
            self._report_silence()
        return pair

    def close(self) -> None:
        for reader in self._readers:
            reader.stop(CLOSE_S)

    def _add(self, band: Band, frame: Frame) -> None:
        with self._arrived:
            self._pairer.add(band, frame)
            self._arrived.notify()

    def _report_silence(self) -> None:
        since_s = time.monotonic() - SILENT_AFTER_S / 2
        silent = " and ".join(reader.band for reader in self._readers if reader.read_s < since_s)
        cause = f"No frames from the {silent} camera" if silent else "The cameras are out of step"
        self._listener.report_fault(
            "no_frames", f"{cause}, so nobody is let in. Check cables and fps."
        )


class _Reader(Worker):
    def __init__(
        self,
        band: Band,
        config: CameraConfig,
        deliver: Callable[[Band, Frame], None],
        listener: Listener,
        patient: bool,
    ) -> None:
        super().__init__(f"camera-{band}")
        self.band, self.read_s = band, 0.0
        self.times: deque[float] = deque(maxlen=240)
        self._config, self._deliver, self._listener = config, deliver, listener
        self._unused: Camera | None = None if patient else open_camera(config)

    def failed(self, message: str) -> None:
        self._listener.report_fault(f"camera_{self.band}", message)

    def work(self) -> None:
        camera, self._unused = self._unused or open_camera(self._config), None
        with closing(camera):
            self._listener.camera_opened(self.band, camera.identity)
            while not self.stopping.is_set() and (frame := camera.read()):
                self.read_s = time.monotonic()
                self.times.append(self.read_s)
                self._deliver(self.band, frame)
                self.recovered()
