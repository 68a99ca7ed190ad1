"""Finding USB serial boards from their descriptors alone.

No port is opened: that alone can reset a board, and a byte of the wrong protocol could unlock.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports

from edge.operations.init.names import stable_names

BY_PATH = Path("/dev/serial/by-path")
# By USB vendor. Many boards share each chip, so the first driver is only the likeliest.
_MAKERS = {
    0x1A86: ("CH340", ("lcus", "controller", "waveshare", "osdp")),
    0x0403: ("FTDI", ("kmtronic", "waveshare", "controller", "osdp")),
    0x10C4: ("CP210x", ("waveshare", "osdp")),
    0x2341: ("Arduino", ("controller",)),
}
_OTHER = ("unknown chip", ("lcus", "kmtronic", "waveshare", "controller", "osdp"))


@dataclass(frozen=True)
class Port:
    path: Path
    name: str
    drivers: tuple[str, ...]
    """Those whose boards use this chip."""


def find_ports() -> list[Port]:
    names, ports = stable_names(BY_PATH, "*"), []
    for port in sorted(list_ports.comports(), key=lambda port: port.device):
        if port.vid is not None:
            chip, drivers = _MAKERS.get(port.vid, _OTHER)
            path = names.get(Path(port.device).resolve(), Path(port.device))
            ports.append(Port(path, f"{port.product or 'USB serial'} ({chip})", drivers))
    return ports
