"""Raspberry Pi CSI cameras, through a picamera2 process each. Untested on real hardware."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge.capture import picamera_process
from edge.capture.child import PYTHON, Child, ChildEnded
from edge.capture.hang import STALL_S, START_S
from edge.capture.picamera_process import MODEL, SAYS, STAMP
from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.values import Frame

# What each camera last ran as. To list a sensor's modes, picamera2 configures each in turn.
_last_run: dict[str, tuple[str, list[int]]] = {}


class PiCamera:
    def __init__(self, config: CameraConfig) -> None:
        self._source, self._shape = config.source, (config.height, config.width, 3)
        settings = config.model_dump_json()
        self._child = _start(config.source, settings, json.dumps(_last_run.pop(settings, None)))
        try:
            with self._explained():
                name, *mode = MODEL.unpack(self._child.read(MODEL.size, START_S).data)
        except BaseException:
            self.close()
            raise
        model, tuning = name.rstrip(b"\0").decode(), Path(config.tuning or "").name
        _last_run[settings] = model, mode
        self.identity = f"{model} {config.width}x{config.height} {tuning}".strip()

    def read(self) -> Frame:
        height, width, channels = self._shape
        with self._explained():
            data = self._child.read(STAMP.size + height * width * channels, STALL_S)
        # The kernel stamps buffers on the monotonic clock, and picamera2 reads them so.
        (taken_ns,) = STAMP.unpack_from(data.data)
        return Frame(data[STAMP.size :].reshape(self._shape), taken_ns / 1e9)

    def expose(self, stops: float) -> None:
        self._child.tell(str(stops))

    def close(self) -> None:
        self._child.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ChildEnded:
            crashed = f"The process of camera {self._source} ended. Reseat the camera's cable."
            raise CameraError(_answer(self._child) or crashed) from None


def connected() -> dict[str, str]:
    """The model of each camera that libcamera sees, by its Id."""
    with closing(_start("list")) as child, suppress(ChildEnded):
        child.read(1, START_S)
    answer = _answer(child)
    if not answer.startswith("{"):
        raise CameraError(answer or "picamera2 crashed. Try `rpicam-hello --list-cameras`.")
    return dict(json.loads(answer))


def _start(source: str, *settings: str) -> Child:
    module = picamera_process.__name__
    return Child(source, lambda pipe: [*PYTHON, module, str(pipe), *settings])


def _answer(child: Child) -> str:
    return child.log.partition(SAYS)[2].partition("\n")[0]
