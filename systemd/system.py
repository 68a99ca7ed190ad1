"""Where an installation lives, and the programs that the installer runs there."""

from __future__ import annotations

import fcntl
import logging
import os
import pwd
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import InputError, NightgateError

USER = "nightgate"
SERVICE = "nightgate.service"
FIRST_LOGIN_UID = 1000


class InstallError(NightgateError):
    """A step of the installation failed."""


class System:
    """This machine, or an image that is mounted at `root`."""

    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root
        self.programs = root / "opt/nightgate"
        self.current = self.programs / "current"
        self.settings = root / "etc/nightgate"
        self.config = self.settings / "nightgate.toml"
        self.state = root / "var/lib/nightgate"
        # Root's own: the copy of the state during an upgrade, and which board this is.
        self.records = root / "var/lib/nightgate-install"
        self.snapshot = self.records / "snapshot"
        self.held = root / "run/nightgate-held"
        self.trial_settings = root / f"run/systemd/system/{SERVICE}.d/trial.conf"

    @property
    def is_image(self) -> bool:
        """Nothing of an image is run, since it may be of another architecture."""
        return self.root != Path("/")

    @property
    def is_booted(self) -> bool:
        return not self.is_image and Path("/run/systemd/system").is_dir()

    @property
    def release(self) -> Path | None:
        return self.current.resolve() if self.current.is_symlink() else None

    def inside(self, path: Path) -> Path:
        """The path as the system itself sees it."""
        return "/" / path.relative_to(self.root)

    def systemctl(self, *words: str) -> str:
        """Does nothing where systemd is not running."""
        return run("systemctl", *words) if self.is_booted else ""

    def service_property(self, name: str) -> str:
        return self.systemctl("show", "--value", "--property", name, SERVICE)

    def nightgate(self, release: Path, *words: str | Path) -> str:
        """Runs a command of that release as the service would."""
        return run(*as_service_user(), release / "bin/nightgate", *words)

    @contextmanager
    def holding_the_service(self) -> Iterator[None]:
        """If the block fails, the service cannot start. The mark is in memory, for a full disk."""
        self.held.parent.mkdir(exist_ok=True)
        self.held.touch()
        yield
        self.held.unlink()

    def lock(self, kind: int) -> int | None:
        """Commands share this lock and the installer takes it alone. None if it is taken."""
        handle = os.open(self.programs, os.O_RDONLY)
        try:
            fcntl.flock(handle, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return None
        return handle


def as_service_user(*options: str) -> list[str]:
    return ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--init-groups", *options]


def run(*command: str | Path) -> str:
    # Not the caller's environment, in which NIGHTGATE_STATE may name another terminal.
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=environment, cwd="/"
    )
    if done.returncode:
        words = " ".join(map(str, command)).removeprefix(" ".join(as_service_user())).strip()
        raise InstallError(f"`{words}` failed:\n{(done.stderr or done.stdout).strip()}")
    return done.stdout.strip()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_login(user: str) -> bool:
    return any(each.pw_name == user and each.pw_uid >= FIRST_LOGIN_UID for each in pwd.getpwall())


def need_root() -> None:
    if os.geteuid() != 0:
        raise InputError("This needs root. Run it again with sudo.")


@contextmanager
def as_command() -> Iterator[None]:
    """Progress goes to standard error, and an error ends the process with no traceback."""
    log = logging.getLogger(__package__)
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        yield
    except (NightgateError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
