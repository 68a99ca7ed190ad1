"""From the `[door]` section to its driver."""

from __future__ import annotations

from edge.config.door import DoorConfig
from edge.errors import ConfigError
from firmware_bridge.board import Board
from firmware_bridge.controller.driver import ControllerBoard
from firmware_bridge.gpio import GpioBoard
from firmware_bridge.kmtronic import KmtronicBoard
from firmware_bridge.lcus import LcusBoard
from firmware_bridge.osdp_reader import OsdpReader
from firmware_bridge.waveshare import WaveshareBoard

OSDP_KEY_BYTES = 16


def board_for(config: DoorConfig) -> Board:
    """Opens nothing."""
    port, inputs = str(config.port), list(config.inputs.wired.values())
    match config.driver:
        case "lcus":
            return LcusBoard(port, config.channel)
        case "kmtronic":
            return KmtronicBoard(port, config.channel)
        case "waveshare":
            return WaveshareBoard(port, config.channel, config.address, config.baud, bool(inputs))
        case "gpio":
            return GpioBoard(config.chip, config.line or 0, config.active_low, inputs)
        case "controller":
            return ControllerBoard(port)
        case "osdp":
            return OsdpReader(port, config.address, config.baud, _osdp_key(config))


def _osdp_key(config: DoorConfig) -> bytes:
    try:
        key = bytes.fromhex(config.key_file.read_text("utf-8-sig")) if config.key_file else b""
    except OSError as error:
        raise ConfigError(f"Cannot read door.key_file: {error}. Name the key's file.") from error
    except ValueError:
        key = b""
    if len(key) != OSDP_KEY_BYTES:
        raise ConfigError(
            f"{config.key_file} is not an OSDP key. Write the panel's key in it, as 32 hex digits."
        )
    return key
