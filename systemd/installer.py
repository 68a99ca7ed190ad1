"""Installing, upgrading and removing Nightgate. It needs only Python's standard library."""

from __future__ import annotations

import argparse
import fcntl
import logging
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.errors import InputError

from . import release, snapshot, trial
from .kit import Kit
from .system import (
    SERVICE,
    USER,
    InstallError,
    System,
    as_command,
    is_login,
    need_root,
    remove,
    run,
)

log = logging.getLogger(__name__)


def main(kit: Path | None = None) -> None:
    """With no kit, this is the installed `uninstall` program."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--root", type=Path, default=Path("/"), help="a mounted image to work on")
    if kit:
        parser.add_argument("--uninstall", action="store_true", help="remove Nightgate; data stays")
    parser.add_argument(
        "--purge", action="store_true", help="on uninstalling, delete people, events and settings"
    )
    options = parser.parse_args()
    if kit and options.purge and not options.uninstall:
        parser.error("--purge goes with --uninstall")
    os.umask(0o022)
    # A dropped SSH session must not leave an upgrade half done.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with as_command():
        system = System(options.root.resolve())
        if system.is_image:
            _refuse_links_out(system)
        else:
            need_root()
        if kit and not options.uninstall:
            print(install(system, Kit(kit)))
        else:
            print(uninstall(system, options.purge))


def install(system: System, kit: Kit) -> str:
    """Returns what to tell the user."""
    kit.check(system)
    with _sole_installer(system):
        is_upgrade = system.release is not None
        new = Path(tempfile.mkdtemp(prefix=f"{kit.version}-", dir=system.programs))
        try:
            log.info("Unpacking Nightgate %s into %s", kit.version, new)
            new.chmod(0o755)
            kit.unpack(system, new)
            if system.is_image:
                release.activate(system, new)
                return f"Nightgate {kit.version} is in the image, and sets itself up at first boot."
            log.info("Compiling it, and testing its models")
            release.prepare(system, new)
            system.nightgate(new, "bundle", "show")
            _switch(system, new)
        finally:
            if not system.snapshot.exists():
                release.remove_others(system)
    if is_upgrade:
        return f"Nightgate is upgraded to {kit.version}, with all its data."
    _start(system)
    if system.config.exists():
        return f"Nightgate {kit.version} is installed. Check it with `sudo nightgate doctor`."
    return (
        f"Nightgate {kit.version} is installed. Next, run `sudo nightgate init`, then "
        "`sudo systemctl start nightgate`."
    )


def uninstall(system: System, purge: bool) -> str:
    if not any(path.exists() for path in (system.programs, system.state, system.settings)):
        raise InputError(f"Nightgate is not installed in {system.root}.")
    with _sole_installer(system):
        if system.release:
            system.systemctl("stop", SERVICE, "nightgate-provision.service")
        release.deactivate(system)
        remove(system.programs)
    if not purge:
        return f"Nightgate is removed. Its data stays in {system.state} and {system.settings}."
    for folder in (system.state, system.settings, system.records):
        _purge(folder)
    if not system.is_image and not is_login(USER):
        with suppress(InstallError):  # An image that never booted has no such user.
            run("userdel", USER)
    return "Nightgate is removed, with its people, events, keys and settings."


def _refuse_links_out(system: System) -> None:
    """An image's absolute link leads to this machine's own files."""
    files = (*release.COPIES.values(), *release.STARTED_AT_BOOT, release.COMMAND)
    folders = [(system.root / place).parent for place in files]
    for folder in (*folders, system.programs, system.state, system.settings, system.records):
        if not folder.resolve().is_relative_to(system.root):
            raise InputError(
                f"{folder} leads out of the image, to {folder.resolve()}. Make that link relative, "
                "or run this on the board."
            )


def _purge(folder: Path) -> None:
    # Emptied first, since it may be a link to another disk, or a mount point.
    for path in folder.iterdir() if folder.is_dir() else ():
        remove(path)
    if not folder.is_mount():
        remove(folder)


@contextmanager
def _sole_installer(system: System) -> Iterator[None]:
    system.programs.mkdir(parents=True, exist_ok=True)
    lock = system.lock(fcntl.LOCK_EX)
    if lock is None:
        raise InputError("A `nightgate` command or another installer is running. End it first.")
    try:
        if system.snapshot.exists():
            log.info("Undoing an upgrade that was interrupted")
            with _service_stopped(system):
                snapshot.roll_back(system)
        yield
    finally:
        os.close(lock)


def _switch(system: System, new: Path) -> None:
    """Puts the new release on trial, and goes back to the last one if it fails."""
    was_running = system.service_property("ActiveState") == "active"
    before = trial.status(system) if was_running else None
    with _service_stopped(system):
        snapshot.take(system)
        try:
            release.activate(system, new)
            release.finish(system, new)
            # Migrates the database.
            system.nightgate(new, "people", "list")
            if was_running:
                trial.run(system, before)
                _stop(system)
        except BaseException:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _stop(system)
            snapshot.roll_back(system)
            log.error("The installation failed, and everything is back as it was.")
            raise
        snapshot.drop(system)


@contextmanager
def _service_stopped(system: System) -> Iterator[None]:
    was_wanted = system.service_property("ActiveState") != "inactive"
    try:
        _stop(system)
        yield
    finally:
        # Not on a state that is half restored.
        if was_wanted and system.release and not system.snapshot.exists():
            _start(system)


def _start(system: System) -> None:
    try:
        system.systemctl("start", SERVICE)
    except InstallError:
        log.warning("The service does not start. Run `sudo nightgate doctor` to see why.")


def _stop(system: System) -> None:
    if system.release:
        system.systemctl("stop", SERVICE)
    if system.trial_settings.exists():
        system.trial_settings.unlink()
        system.systemctl("daemon-reload")
