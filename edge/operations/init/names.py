"""udev's names for devices, which follow the socket and so outlast a reboot."""

from __future__ import annotations

from pathlib import Path


def stable_names(folder: Path, pattern: str) -> dict[Path, Path]:
    """One for each device. Newer systems add a second, with `usbv2` in it, that sorts later."""
    names: dict[Path, Path] = {}
    for path in sorted(folder.glob(pattern)):
        names.setdefault(path.resolve(), path)
    return names
