"""Readiness and the watchdog, on a real notification socket."""

import uuid

import pytest
from support.supervisor import notify_socket

from edge.daemon import notify
from edge.daemon.notify import Notifier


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
