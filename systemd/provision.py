"""What runs at each boot, before the daemon. On most boots it has nothing to do."""

from __future__ import annotations

import fcntl
import logging
import os
import shutil

from . import boot_folder, identity, release, snapshot
from .system import USER, System, as_command, need_root

log = logging.getLogger(__name__)


def main() -> None:
    system = System()
    with as_command():
        need_root()
        os.umask(0o022)
        # With the lock taken, the upgrade is still going on.
        if system.snapshot.exists() and system.lock(fcntl.LOCK_EX) is not None:
            log.warning("Undoing an upgrade that was interrupted.")
            snapshot.roll_back(system)
        if not (current := system.release):
            return
        finished = current / release.FINISHED
        if not finished.exists():
            release.prepare(system, current)
        try:
            take_settings(system)
        finally:
            _share_settings(system)
            if not finished.exists() and not system.held.exists():
                release.finish(system, current)


def take_settings(system: System) -> None:
    if identity.is_clone(system):
        with system.holding_the_service():
            # The kit's bundle goes with the state, and must be installed again.
            (system.current / release.FINISHED).unlink(missing_ok=True)
            identity.start_afresh(system)
            identity.record_hardware(system)
    identity.record_hardware(system)
    boot_folder.take_in(system)


def _share_settings(system: System) -> None:
    """The service may read them and not change them. Nobody else may do either."""
    for path in system.settings.rglob("*"):
        if not path.is_symlink():
            shutil.chown(path, "root", USER)
            path.chmod(0o750 if path.is_dir() else 0o640)
