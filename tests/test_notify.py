"""Readiness and the watchdog, on a real notification socket."""

import subprocess
import sys
import time
import uuid

import pytest
from support.acting import WALL, save
from support.peers import wait_until
from support.supervisor import notify_socket

from edge.daemon import notify
from edge.daemon.notify import Notifier

# The real command, whose work loop sticks for as long as the file that it is given exists.
CAN_STICK = """
import pathlib, sys, time
from edge.cli.app import main
from edge.daemon.terminal import Terminal
stick, handle = pathlib.Path(sys.argv.pop()), Terminal.handle
def sticky(*arguments):
    while stick.exists():
        stick.with_name("stuck").touch()
        time.sleep(0.01)
    return handle(*arguments)
Terminal.handle = sticky
main()
"""
LOGS = """
import logging
from edge.daemon.notify import log_to_journal
logging.basicConfig(format="%(message)s", level=logging.INFO)
log_to_journal()
logging.info("a"), logging.warning("b"), logging.error("c\\nd")
"""


@pytest.mark.parametrize("abstract", [False, True])
def test_each_message_arrives(abstract, tmp_path, monkeypatch):
    address = f"@{uuid.uuid4()}" if abstract else tmp_path / "notify"
    with notify_socket(monkeypatch, address, watchdog_s=20) as received:
        notifier = Notifier()
        notifier.ready("Watching.\nSTOPPING=1")
        notifier.alive()
        notifier.stopping()
        assert received() == ["READY=1\nSTATUS=Watching. STOPPING=1", "WATCHDOG=1", "STOPPING=1"]


def test_pings_come_four_to_a_timeout(tmp_path, monkeypatch):
    with notify_socket(monkeypatch, tmp_path / "notify", watchdog_s=20) as received:
        notifier, pinged = Notifier(), []
        for second in range(100, 120):
            with monkeypatch.context() as patch:
                patch.setattr(notify.time, "monotonic", lambda second=second: second)
                notifier.alive()
            pinged += [second for _ in received()]
    assert pinged == [100, 105, 110, 115]


def test_without_a_watchdog_there_are_no_pings(tmp_path, monkeypatch):
    monkeypatch.delenv("WATCHDOG_USEC", raising=False)
    with notify_socket(monkeypatch, tmp_path / "notify") as received:
        Notifier().alive()
        assert received() == []


def test_a_listener_that_is_full_or_gone_holds_nothing_up(tmp_path, monkeypatch):
    with notify_socket(monkeypatch, tmp_path / "notify") as received:
        notifier = Notifier()
        for _ in range(2000):
            notifier.stopping()
        assert 0 < len(received()) < 2000
    notifier.stopping()


def test_the_daemon_pings_only_while_its_loop_turns(site, monkeypatch):
    def arrives(text):
        return wait_until(lambda: [each for each in received() if text in each], 60)

    save([{"vis": WALL}, {"vis": WALL + 9}], site.folder)
    site.configure('[cameras.vis]\ndriver = "recording"\npath = "vis"\nloop = true')
    stick = site.folder / "stick"
    command = [sys.executable, "-c", CAN_STICK, "run", "--config", site.file, stick]
    with (
        notify_socket(monkeypatch, site.folder / "notify", watchdog_s=0.2) as received,
        subprocess.Popen(command) as daemon,
    ):
        try:
            assert "STATUS=Terminal north-gate is watching." in arrives("READY=1")[0]
            arrives("WATCHDOG=1")
            stick.touch()
            wait_until((site.folder / "stuck").exists)
            received()
            # Other threads still answer, and must not keep the watchdog quiet.
            site.command("status")
            time.sleep(0.4)
            assert received() == []
            stick.unlink()
            arrives("WATCHDOG=1")
        finally:
            daemon.terminate()
        arrives("STOPPING=1")


@pytest.mark.parametrize("is_journal", [False, True])
def test_only_the_journal_gets_priorities(is_journal, tmp_path, monkeypatch):
    log = tmp_path / "log"
    with log.open("w") as file:
        # A shell that systemd started passes the variable on to commands with another output.
        stream = (log if is_journal else tmp_path).stat()
        monkeypatch.setenv("JOURNAL_STREAM", f"{stream.st_dev}:{stream.st_ino}")
        subprocess.run([sys.executable, "-c", LOGS], stderr=file, check=True)
    assert log.read_text() == ("<6>a\n<4>b\n<3>c\n<3>d\n" if is_journal else "a\nb\nc\nd\n")
