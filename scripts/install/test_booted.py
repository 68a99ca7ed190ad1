"""The unit under a real systemd, in a container, with a relay on a pseudo-terminal."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from machines import DESTRUCTIVE, MIGRATION, SCHEMA_VERSION, Container, eventually
from support.peers import OFF, ON
from support.site import grants, run

CONFIG = """
[cameras.vis]
driver = "recording"
path = "/srv/visit/vis"
loop = true
[door]
driver = "lcus"
port = "/run/relay"
unlock_s = 2
[mqtt]
host = "127.0.0.1"
username = "gate"
password_file = "password"
"""
RELAY = """
import os, shutil, tty
ours, theirs = os.openpty()
tty.setraw(theirs)
shutil.chown(os.ttyname(theirs), group="dialout")
os.fchmod(theirs, 0o660)
os.symlink(os.ttyname(theirs), "/run/relay")
with open("/srv/relay.bytes", "wb", 0) as heard:
    while True:
        heard.write(os.read(ours, 100))
"""
# Other threads go on, as they would beside a stuck work loop.
HANGS_AFTER_8_S = """
import threading
_alive = Notifier.alive
def _hang(self):
    self.since = getattr(self, "since", time.monotonic())
    if time.monotonic() > self.since + 8:
        threading.Event().wait()
    _alive(self)
Notifier.alive = _hang
"""
MIGRATES_AND_HANGS = {
    MIGRATION: "ALTER TABLE events ADD extra",
    "edge/daemon/notify.py": HANGS_AFTER_8_S,
}


@pytest.fixture
def card(root, kits):
    """An image with Nightgate in it and settings on its boot partition, never yet booted."""
    run("unshare", "--net", "python3", "-IS", kits("here") / "install.py", "--root", root)
    folder = root / "boot/firmware/nightgate"
    folder.mkdir(parents=True)
    (folder / "nightgate.toml").write_text(CONFIG)
    (folder / "password").write_text("hunter2")
    (root / "srv/relay.py").write_text(RELAY)
    relay = "[Service]\nExecStart=/usr/bin/python3 /srv/relay.py\n"
    (root / "etc/systemd/system/relay.service").write_text(relay)
    run("systemctl", "--root", root, "add-wants", "basic.target", "relay")
    return Container(root)


@contextmanager
def at_work(card):
    """Booted, with Ada enrolled and let in, and a broker on the container's loopback."""
    command = ["nsenter", "--net", "--target"]
    with card.booted(), subprocess.Popen([*command, card.init, "mosquitto"]) as broker:
        try:
            card.await_running()
            card("nightgate", "people", "add", "Ada", "/srv/visit/ada.jpg")
            card("nightgate", "arm", "--force")
            await_relay(card, ON)
            yield
        finally:
            broker.terminate()


def heard(card):
    return (card.root / "srv/relay.bytes").read_bytes()


def await_relay(card, command, since=None):
    since = len(heard(card)) if since is None else since
    eventually(lambda: command in heard(card)[since:])


def await_delivery(card):
    count = len(card.events())
    eventually(lambda: len(card.events()) > count)
    eventually(lambda: json.loads(card("nightgate", "status", "--json").stdout)["backlog"] == 0)


def test_first_boot_reload_kill_and_watchdog(card):
    with at_work(card):
        assert [path.name for path in card.root.glob("boot/firmware/*")] == ["nightgate-report.txt"]
        secret = card("stat", "-c", "%U:%G %a", "/etc/nightgate/password").stdout
        assert secret == "root:nightgate 640\n"
        assert "gate-" in card.unit("StatusText")
        card("nightgate", "status")
        print(card("sh", "-c", "nightgate doctor || true").stdout)
        await_delivery(card)

        units = ("nightgate.service", "nightgate-provision.service")
        verified = card("systemd-analyze", "verify", "--recursive-errors=no", *units)
        assert verified.stdout + verified.stderr == ""
        print(card("systemd-analyze", "security", "--threshold=25", "nightgate").stdout[-70:])

        process = card.unit("MainPID")
        card("sed", "-i", "s/unlock_s = 2/unlock_s = 3/", "/etc/nightgate/nightgate.toml")
        card("systemctl", "reload", "nightgate")
        await_relay(card, ON)
        assert (card.unit("MainPID"), card.unit("NRestarts")) == (process, "0")

        # Stopped in mid-pulse and with no restart, so that only ExecStopPost can end the pulse.
        await_relay(card, ON)
        card("systemctl", "kill", "--signal=STOP", "nightgate")
        since = len(heard(card))
        assert heard(card).rfind(ON) > heard(card).rfind(OFF)
        card("systemctl", "stop", "--no-block", "nightgate")
        card("systemctl", "kill", "--kill-whom=main", "--signal=KILL", "nightgate")
        await_relay(card, OFF, since)

        card("systemctl", "start", "nightgate")
        process = card.unit("MainPID")
        card("systemctl", "kill", "--signal=STOP", "nightgate")
        card.await_running(other_than=process)
        journal = card("journalctl", "-u", "nightgate").stdout
        assert "Watchdog timeout" in journal
        assert "Ada" not in journal
        print(journal)


def test_upgrades_of_a_working_door(card, kits):
    kit = kits("here")
    with at_work(card):
        old, before = card.version, card.events()
        failed = card(*card.carry(kit, "2", MIGRATES_AND_HANGS), status=2)
        assert "did not stay up" in failed.stderr
        card.await_running()
        assert (card.version, card.sql("PRAGMA user_version")) == (old, [[SCHEMA_VERSION]])
        # Each pulse since the first boot is on record, those of the failed release too.
        card("systemctl", "stop", "nightgate")
        events = card.events()
        assert events[: len(before)] == before
        assert sum(event.get("unlocked", False) for event in events) == heard(card).count(ON)
        card("systemctl", "start", "nightgate")
        await_delivery(card)

        failed = card(*card.carry(kit, "2", {"edge/pipeline.py": "del Pipeline.observe"}), status=2)
        assert "lost recognition" in failed.stderr
        assert card.version == old
        await_relay(card, ON)

        card(*card.carry(kit, "3", {MIGRATION: "CREATE TABLE new (a)"}))
        assert (card.version, card.sql("PRAGMA user_version")) == ("3", [[SCHEMA_VERSION + 1]])
        assert card.events()[: len(events)] == events
        await_delivery(card)
        await_relay(card, ON)

        card("/opt/nightgate/current/bin/uninstall")
        assert card.unit("LoadState") == "not-found"
        assert heard(card).rfind(OFF) > heard(card).rfind(ON)
        assert card.sql("SELECT name FROM people") == [["Ada"]]


def test_a_power_cut_in_an_upgrade_is_undone_at_the_next_boot(card, kits):
    with at_work(card):
        old = card.version
        command = card.command(*card.carry(kits("here"), "2", {MIGRATION: DESTRUCTIVE}))
        with subprocess.Popen(command):
            eventually(lambda: card.version == "2")
            networks = [f"/proc/{process}/ns/net" for process in (1, card.await_running())]
            assert len(set(card("readlink", *networks).stdout.split())) == 2
            assert card.sql("SELECT name FROM people") == []
            assert "being upgraded" in card("nightgate", "disarm", status=2).stderr
            os.kill(int(card.init), signal.SIGKILL)
    with card.booted():
        card.await_running()
        assert card.version == old
        await_relay(card, ON)
        assert grants(card.events())[-1] == "Ada"
