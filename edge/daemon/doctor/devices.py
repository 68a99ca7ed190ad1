"""The cameras, the door's board and the computer. Untested on real hardware."""

from __future__ import annotations

import grp
import os
import re
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from edge.capture.checkup import check_camera
from edge.config.cameras import MIN_FPS
from edge.config.door import DoorConfig
from edge.daemon.doctor.findings import Findings, Subject
from edge.daemon.door.boards import board_for
from edge.operations import machine
from edge.values import Band
from firmware_bridge import gpio
from firmware_bridge.errors import RelayError

ROOT = Path("/")
# Where a Raspberry Pi begins to slow itself.
HOT_C = 80
NO_TIMER = ("lcus", "kmtronic", "gpio")


def camera(band: Band, subject: Subject) -> Findings:
    if faults := subject.take_faults(f"camera_{band}"):
        yield from (("failed", message) for message in faults)
    elif running := subject.running:
        if (rate := running.frame_rates.get(band, 0)) < MIN_FPS - 1:
            fix = 'Check its cable, raise fps or try format = "MJPG", then reload the terminal.'
            yield "warning" if rate else "failed", f"It gives {rate:g} frames a second. {fix}"
        else:
            yield "ok", f"It gives the running terminal {rate:.0f} frames a second."
    else:
        found = check_camera(subject.config.cameras, band)
        yield from (("failed", message) for message in found.problems)
        if found.summary:
            yield "ok", f"{found.summary}."
        yield from (("warning", message) for message in found.warnings)


def door(subject: Subject) -> Findings:
    if not (config := subject.config.door):
        yield "warning", "There is no [door], so nothing unlocks. `nightgate init` finds boards."
        return
    if config.port:
        yield from _port_traps(config.port)
    if config.driver in NO_TIMER:
        yield (
            "warning",
            f"The {config.driver} relay cannot relock if this computer hangs in mid-pulse. "
            "Where that matters, use a waveshare board, the controller or OSDP.",
        )
    if faults := subject.take_faults("relay"):
        yield from (("failed", message) for message in faults)
    elif running := subject.running:
        if running.door and running.door.connected:
            yield "ok", "The running terminal has its board."
        else:
            yield "failed", "The running terminal has no board. Check the cable, and restart it."
    elif config.driver == "gpio":
        yield "skipped", "With a wrong active_low, off would unlock. Use `nightgate door test`."
    else:
        yield from _try_board(config)


def pins(subject: Subject) -> Findings:
    """Claims no line."""
    config = subject.config
    if not (config.cameras.illuminator or (config.door and config.door.driver == "gpio")):
        return
    try:
        import_module("gpiod.line")
    except ImportError:
        yield "failed", "gpiod 2 is missing. Run `pip install 'gpiod>=2.1'`."
    if not (chips := sorted(gpio.DEVICES.glob("gpiochip*"))):
        yield "failed", "This computer has no GPIO chip. Use a USB board."
    elif barred := [chip for chip in chips if not os.access(chip, os.R_OK | os.W_OK)]:
        yield "failed", _barred(barred[0])
    else:
        yield "ok", "This user can open the GPIO chips."
    boot = ROOT / "boot/firmware/config.txt"
    if boot.exists() and not _has(boot, r"^\s*dtparam=([^#\n]*,)?strict_gpiod(=(on|1))?\s*(,|$)"):
        yield (
            "warning",
            "After a crash, this Raspberry Pi would keep the relay or the light on. Add "
            f"`dtparam=strict_gpiod` to {boot}, fit a pull-down, and reboot.",
        )


def heat() -> Findings:
    degrees = machine.temperature_c()
    if machine.is_throttled():
        yield (
            "failed",
            "Heat or a weak supply slows the board. Cool it, and use its maker's supply.",
        )
    if degrees is None:
        yield "skipped", "This computer reports no temperature."
    elif degrees >= HOT_C:
        yield "warning", f"The board is at {degrees:.0f} °C. Shade the housing, or fit a fan."
    else:
        yield "ok", f"The board is at {degrees:.0f} °C."


def _try_board(config: DoorConfig) -> Findings:
    """It is sent what every start sends: "off"."""
    try:
        with closing(board_for(config)) as board:
            board.open()
            board.poll()
    except RelayError as error:
        yield "failed", str(error)
    else:
        yield "ok", f"{config.port} opens. `nightgate door test` tries the lock."


def _port_traps(port: Path) -> Findings:
    if re.match(r"/dev/(tty(USB|ACM)|serial/by-id/)", str(port)):
        fix = "Name it by its path under /dev/serial/by-path."
        yield "warning", f"{port} can be another adapter after a reboot. {fix}"
    if not port.exists():
        rules = [ROOT / top / "udev/rules.d/85-brltty.rules" for top in ("etc", "usr/lib", "lib")]
        # The first overrides the others.
        if any(_has(path, r"^[^#\n]*1a86/7523") for path in [p for p in rules if p.exists()][:1]):
            yield (
                "warning",
                "brltty takes CH340 adapters for its own. Run `sudo apt remove brltty`.",
            )
    elif port.is_char_device() and (ROOT / "usr/sbin/ModemManager").exists():
        number = port.stat().st_rdev
        record = ROOT / f"run/udev/data/c{os.major(number)}:{os.minor(number)}"
        if not _has(record, r"^E:ID_MM_(DEVICE|PORT)_IGNORE=1"):
            fix = 'Remove it, or give the port a udev rule with ENV{ID_MM_DEVICE_IGNORE}="1".'
            yield "warning", f"ModemManager may send its probes to the board. {fix}"


def _barred(device: Path) -> str:
    if (group := device.stat().st_gid) == 0:
        return f'{device} is for root alone. Give it a udev rule with GROUP="gpio", MODE="0660".'
    name = grp.getgrgid(group).gr_name
    return f"This user cannot open {device}. Add them to the '{name}' group, and log in again."


def _has(path: Path, pattern: str) -> bool:
    with suppress(OSError):
        return re.search(pattern, path.read_text(errors="replace"), re.MULTILINE) is not None
    return False
