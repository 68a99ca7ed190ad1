"""Making one unpacked release the one that the system runs."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from edge.files import replace_file

from .kit import Kit
from .system import SERVICE, USER, InstallError, System, is_login, remove, run

UNITS = "usr/local/lib/systemd/system"
JETSON = "jetson.conf"
COPIES = {
    SERVICE: f"{UNITS}/{SERVICE}",
    "nightgate-provision.service": f"{UNITS}/nightgate-provision.service",
    JETSON: f"{UNITS}/{SERVICE}.d/{JETSON}",
    "journald.conf": "usr/local/lib/systemd/journald.conf.d/nightgate.conf",
    "nightgate.rules": "etc/udev/rules.d/70-nightgate.rules",
}
COMMAND = "usr/local/bin/nightgate"
STARTED_AT_BOOT = [
    f"etc/systemd/system/multi-user.target.wants/{name}"
    for name in COPIES
    if name.endswith(".service")
]
FINISHED = "finished"


def activate(system: System, release: Path) -> None:
    is_jetson = Kit(release).is_for_jetson
    for name, place in COPIES.items():
        if name != JETSON or is_jetson:
            (system.root / place).parent.mkdir(parents=True, exist_ok=True)
            replace_file(system.root / place, _shipped(release, name).read_bytes())
    # An upgrade leaves a service that the operator disabled as it is.
    if not system.release:
        for place in STARTED_AT_BOOT:
            _link(system.root / place, Path("/", UNITS, Path(place).name))
    _link(system.root / COMMAND, system.inside(system.current / "bin/nightgate"))
    os.sync()
    _link(system.current, Path(release.name))
    system.systemctl("daemon-reload")


def deactivate(system: System) -> None:
    for place in (*STARTED_AT_BOOT, *COPIES.values(), COMMAND):
        remove(system.root / place)
    remove(system.current)
    system.systemctl("daemon-reload")


def prepare(system: System, release: Path) -> None:
    """What the release needs before it can run. For an image, this waits for the first boot."""
    if is_login(USER):
        raise InstallError(
            f"Someone logs in as {USER}, and the service needs that name for a user with no "
            "privileges. Give the login another name."
        )
    run("systemd-sysusers", _shipped(release, "nightgate.sysusers"))
    for folder, owner, mode in ((system.state, USER, 0o700), (system.settings, "root", 0o750)):
        folder.mkdir(exist_ok=True)
        shutil.chown(folder, owner, USER)
        folder.chmod(mode)
    # The service cannot write here, so it would compile at every start. Some packages ship
    # samples that do not compile.
    with suppress(InstallError):
        run(release / "bin/python", "-I", "-m", "compileall", "-qq", "-j0", release / "lib")


def finish(system: System, release: Path) -> None:
    """The steps that change the state or the devices, so they follow `activate`."""
    if system.is_booted and Path("/run/udev/control").exists():
        run("udevadm", "control", "--reload")
        run("udevadm", "trigger", "--settle", "-s", "gpio", "-s", "dma_heap", "-s", "tty")
    if (release / "bundle").is_dir():
        system.nightgate(release, "bundle", "install", release / "bundle")
    os.sync()
    (release / FINISHED).touch()


def remove_others(system: System) -> None:
    for path in system.programs.iterdir():
        if path not in (system.current, system.release):
            remove(path)


def _shipped(release: Path, name: str) -> Path:
    return next(release.glob(f"lib/*/site-packages/nightgate_systemd/{name}"))


def _link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}")
    partial.unlink(missing_ok=True)
    partial.symlink_to(target)
    partial.replace(path)
