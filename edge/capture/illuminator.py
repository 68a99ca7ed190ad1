"""An infrared light on a GPIO line. Untested on real pins."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from edge.config.cameras import CamerasConfig, IlluminatorConfig
from edge.errors import CameraError
from firmware_bridge.errors import RelayError
from firmware_bridge.gpio import GpioBoard


@contextmanager
def lit(config: IlluminatorConfig | None) -> Iterator[None]:
    """The light is on inside the block. With None, it needs no switching."""
    if config is None:
        yield
        return
    with _line(config) as line:
        line.unlock(0)
        yield


def switch_off(cameras: CamerasConfig) -> None:
    """For after a crash: a Raspberry Pi keeps driving the line of a process that died."""
    if cameras.illuminator:
        with _line(cameras.illuminator):
            pass


@contextmanager
def _line(config: IlluminatorConfig) -> Iterator[GpioBoard]:
    """It is off on the way in and on the way out."""
    try:
        with closing(GpioBoard(config.chip, config.line, config.active_low, ())) as line:
            line.open()
            yield line
    except RelayError as error:
        raise CameraError(f"The illuminator cannot be switched. {error}") from error
