"""Keeping the infrared light on for as long as the cameras run."""

from __future__ import annotations

from edge.capture.illuminator import lit
from edge.config.cameras import IlluminatorConfig
from edge.daemon.cameras.device import Device
from edge.daemon.cameras.faults import Faults
from edge.errors import CameraError


class Illuminator(Device):
    """Apart from the NIR camera, so that it goes off at shutdown even if that camera hangs."""

    def __init__(self, config: IlluminatorConfig, faults: Faults, patient: bool) -> None:
        super().__init__("illuminator", patient)
        self._config, self._faults = config, faults

    def work(self) -> None:
        try:
            with lit(self._config):
                self._faults.end("illuminator")
                self.recovered()
                self.tried.set()
                self.stopping.wait()
        except CameraError as error:
            if not self.gives_up(error):
                raise

    def failed(self, message: str) -> None:
        self._faults.begin("illuminator", message)
        self.tried.set()
