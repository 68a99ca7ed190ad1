"""The installed `nightgate` command: the service's user and folders, whoever starts it."""

from __future__ import annotations

import fcntl
import os
import pwd
import sys
from pathlib import Path

from edge.errors import InputError

from .system import USER, System, as_command, as_service_user

# Files are made as the service's user, yet whatever root can reach stays in reach: photos in a
# private home folder, or a USB stick. Without the secure bit, access() would still refuse them.
KEEP_FILE_ACCESS = (
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
    "--securebits=+no_setuid_fixup",
)
# These two must meet the same permissions as the service.
AS_THE_SERVICE = {"run", "doctor"}
FOR_ANYONE = {"--help", "-h", "--version", "demo"}


def main() -> None:
    system, words = System(), sys.argv[1:]
    os.environ.setdefault("NIGHTGATE_MODELS", str(Path(sys.prefix, "models")))
    os.environ.setdefault("CREDENTIALS_DIRECTORY", str(system.settings))
    state = os.environ["NIGHTGATE_STATE"] = os.environ.get("NIGHTGATE_STATE") or str(system.state)
    if words and Path(state).resolve() == system.state.resolve():
        with as_command():
            become_the_service_user(system, words)
    from edge.cli import app

    app.main()


def become_the_service_user(system: System, words: list[str]) -> None:
    if os.geteuid() != 0:
        if pwd.getpwuid(os.geteuid()).pw_name != USER and FOR_ANYONE.isdisjoint(words):
            raise InputError(
                f"The terminal's data in {system.state} is private. Run this again with sudo."
            )
        return
    # A failed upgrade would undo whatever this command changed.
    lock = system.lock(fcntl.LOCK_SH)
    if lock is None or system.snapshot.exists():
        raise InputError(
            "Nightgate is being upgraded. Wait for the installer to end. If it was interrupted, "
            "run it again or reboot."
        )
    os.set_inheritable(lock, True)
    # Programs load code from these folders, so none may be one that the service can write.
    os.environ["HOME"] = os.devnull
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        del os.environ[name]
    setpriv = as_service_user(*(() if words[0] in AS_THE_SERVICE else KEEP_FILE_ACCESS))
    os.execvp(setpriv[0], [*setpriv, str(Path(sys.prefix, "bin/nightgate")), *words])
