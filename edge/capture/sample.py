"""A moment's frames from one camera, and what they show. For `init` and `doctor`."""

from __future__ import annotations

import queue
import threading
from contextlib import closing
from dataclasses import dataclass, field

from edge.capture.camera import open_camera, upright
from edge.capture.hang import FIRST_FRAME_S, STALL_S, START_S, CameraHung
from edge.capture.health import FROZEN_S, Freeze
from edge.capture.strobe import Strobe
from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.values import Image

# Long enough for exposure to settle, and for a frozen picture to show.
FILM_S = FROZEN_S + 0.3
CLOSE_S = 1.0


@dataclass(frozen=True)
class Sample:
    identity: str
    fps: float
    strobes: bool
    image: Image = field(repr=False)
    """The last one, lit if the illuminator strobes."""


def take_sample(config: CameraConfig) -> Sample:
    """Raises what the camera raises, or `CameraHung`. It never waits for ever."""
    results: queue.SimpleQueue[Sample | Exception] = queue.SimpleQueue()
    thread = threading.Thread(target=_film, args=[config, results], daemon=True)
    thread.start()
    try:
        result = results.get(timeout=START_S + FIRST_FRAME_S + FILM_S + STALL_S)
    except queue.Empty:
        raise CameraHung.of(config.source) from None
    thread.join(CLOSE_S)
    if isinstance(result, Exception):
        raise result
    return result


def _film(config: CameraConfig, results: queue.SimpleQueue[Sample | Exception]) -> None:
    freeze, strobe = Freeze(config.source), Strobe()
    times: list[float] = []
    image, flashes = None, 0
    try:
        with closing(open_camera(config)) as camera:
            while (not times or times[-1] - times[0] < FILM_S) and (frame := camera.read()):
                times.append(frame.time_s)
                if config.driver != "recording":
                    freeze.is_repeat(frame)
                if lit := strobe.sort(upright(frame, config)):
                    image, flashes = lit.image, flashes + (lit.unlit is not None)
            if image is None:
                raise CameraError(f"{config.source} holds no frames. Name another recording.")
            fps = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else config.fps
            results.put(Sample(camera.identity, fps, flashes > len(times) / 4, image))
    except Exception as error:
        results.put(error)
