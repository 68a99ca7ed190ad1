"""Ways to run commands in a root folder, none of which has a network."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from support.kits import later_release
from support.peers import wait_until
from support.site import grants, json_lines, run

from edge.store.database import SCHEMA

CLEAN = ("env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "LANG=C.UTF-8")
AS_SERVICE = ("setpriv", "--reuid=nightgate", "--regid=nightgate", "--init-groups")
REPLAY = ("nightgate", "replay", "--vis", "/srv/visit/vis", "--nir", "/srv/visit/nir")
SCHEMA_VERSION = len([*SCHEMA.glob("*.sql")])
MIGRATION = "edge/store/schema/998_proof.sql"
DESTRUCTIVE = "DELETE FROM people; DELETE FROM armed_modes; ALTER TABLE events ADD extra"
SQL = (
    "import json, sqlite3, sys; database = sqlite3.connect('/var/lib/nightgate/nightgate.db');"
    "print(json.dumps(database.execute(sys.argv[1]).fetchall()))"
)


def eventually(condition, timeout_s=120):
    """Asks seldom, since most conditions start a program."""
    return wait_until(lambda: condition() or time.sleep(0.3), timeout_s)


class Chroot:
    def __init__(self, root):
        self.root = root

    def command(self, *words):
        inside = 'mount -t proc proc "$0/proc" && mount -t sysfs sys "$0/sys" && chroot "$0" "$@"'
        return ["unshare", "--net", "--mount", "sh", "-c", inside, self.root, *CLEAN, *words]

    def __call__(self, *words, **options):
        return run(*self.command(*words), **options)

    def carry(self, kit, version=None, appended=None):
        """Copies a kit in, changed if asked, and returns the command that installs it."""
        folder = self.root / "root/kit"
        shutil.rmtree(folder, ignore_errors=True)
        if version:
            later_release(kit, folder, version, appended)
        else:
            shutil.copytree(kit, folder)
        return "python3", "/root/kit/install.py"

    def sql(self, statement):
        return json.loads(self(*AS_SERVICE, "python3", "-c", SQL, statement).stdout)

    def events(self):
        return json_lines(self("nightgate", "events", "--json", "--last", "100000"))

    def replay_grants(self):
        return grants(json_lines(self(*AS_SERVICE, *REPLAY)))

    @property
    def version(self):
        return (self.root / "opt/nightgate/current").readlink().name.split("-")[0]

    def unit(self, name):
        return self("systemctl", "show", "--value", "-p", name, "nightgate").stdout.strip()

    def await_running(self, other_than="0"):
        eventually(
            lambda: self.unit("MainPID") != other_than and self.unit("SubState") == "running", 900
        )
        return self.unit("MainPID")


class Container(Chroot):
    """Booted by systemd-nspawn, with the root's own systemd as process 1."""

    def command(self, *words):
        return ["nsenter", "--all", "--target", self.init, *CLEAN, *words]

    @contextmanager
    def booted(self):
        options = ("--register=no", "--keep-unit", "--private-network", "--link-journal=no")
        command = ["systemd-nspawn", "--boot", "--console=pipe", *options, "-D", self.root]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as nspawn:
            try:
                self.init = eventually(lambda: _systemd_below(nspawn.pid))
                eventually(Path(f"/proc/{self.init}/root/run/dbus/system_bus_socket").exists)
                yield self
            finally:
                nspawn.terminate()


def _systemd_below(parent):
    command = ["pgrep", "--parent", str(parent), "--exact", "systemd"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
