"""A disk that refuses writes, with no need to mount one."""

import gc
import itertools
import os
import shutil
import socket
import sqlite3
import threading
from pathlib import Path

import pytest
from support.acting import WALL
from support.console import serving
from support.fleet import connect
from support.peers import wait_until
from support.site import sql
from support.watching import usb, watching
from support.webcam import Bus

from edge.daemon import control, journal
from edge.daemon.desk import Desk
from edge.errors import NotRunningError, StoreError
from edge.operations import control as asking
from edge.operations.arming import arm_by_force, disarm, note_camera
from edge.operations.people import list_people, remove_person
from edge.operations.rules import set_terms
from edge.simulate.people import COLLINS
from edge.store import database as store
from edge.store import unwritable
from edge.store.database import open_database


@pytest.fixture
def refusing(monkeypatch):
    """While it is set, every transaction fails as on a read-only disk."""
    is_set, connect = threading.Event(), sqlite3.connect

    class Refusing(sqlite3.Connection):
        def execute(self, statement, *values):
            if is_set.is_set() and statement.startswith(("BEGIN IMMEDIATE", "INSERT")):
                raise sqlite3.OperationalError("attempt to write a readonly database")
            return super().execute(statement, *values)

    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, factory=Refusing, **k))
    return is_set


def test_orders_hold_until_they_are_saved_and_no_longer(site, refusing):
    ada = site.enrol("Ada", COLLINS)
    arm_by_force(site.config)
    with serving(site) as terminal:
        refusing.set()
        with pytest.raises(StoreError, match="In force, but not saved: disarming"):
            disarm(site.config, ["vis"])
        with pytest.raises(StoreError, match="not saved: suspension"):
            set_terms(site.config, "Ada", {"suspended": True})
        assert set(terminal.armed) == {"both", "nir"}
        refusing.clear()
        wait_until(lambda: list_people(site.config)[0].terms.suspended)
        arm_by_force(site.config)
        wait_until(lambda: "vis" in terminal.armed)
        refusing.set()
        terminal.doorway.journal.record("door", ada, reason="opened")
        with pytest.raises(StoreError, match="not saved: erasure"):
            remove_person(site.config, "Ada")
        waiting = wait_until(lambda: Desk(terminal).unsaved_events(0, 100))
        assert {event.person for event in waiting.values()} == {None}
        refusing.clear()
        wait_until(lambda: not list_people(site.config))


def test_with_no_terminal_running_nothing_is_said_to_be_in_force(site, refusing):
    site.enrol("Ada", COLLINS)
    refusing.set()
    with pytest.raises(StoreError, match=r"^Cannot use .* is not read-only"):
        remove_person(site.config, "Ada")


def test_only_a_changed_camera_needs_the_disk(site, refusing):
    note_camera(site.config, "vis", "first")
    refusing.set()
    assert note_camera(site.config, "vis", "first") == note_camera(site.config, "nir", "new") == []
    with pytest.raises(StoreError):
        note_camera(site.config, "vis", "another")


def test_events_wait_in_bounded_memory_and_the_dropped_are_counted(site, refusing, monkeypatch):
    monkeypatch.setattr(journal, "MAX_UNSAVED", 50)
    log, shown = journal.Journal(site.config, lambda event: shown.append(event), False), []
    refusing.set()
    # Before it runs, as if the disk did not answer. Then it answers, and refuses.
    for count in range(80):
        log.record("door", reason="test", count=count)
    log.start()
    wait_until(lambda: "log" in log.faults)
    for count in range(80, 100):
        log.record("door", reason="test", count=count)
    wait_until(lambda: len(shown) == 71)
    assert log.faults["events_dropped"].startswith("51 events")
    refusing.clear()
    wait_until(lambda: not log.faults)
    log.stop(10)
    counts = {
        reason: [event["count"] for event in events]
        for reason, events in itertools.groupby(
            (each for each in site.events() if "count" in each), lambda each: each["reason"]
        )
    }
    assert counts == {"events_dropped": [51], "test": [*range(21, 50), *range(80, 100)]}


@pytest.mark.parametrize("after_a_crash", [False, True])
def test_a_read_only_store_has_its_last_change_and_notices_the_disk_mend(
    site, monkeypatch, after_a_crash
):
    site.enrol("Ada", COLLINS)
    copy = site.folder / "copy"
    with open_database(site.state):
        sql(site, "UPDATE people SET name = 'Newest'")
        sql(site, f"PRAGMA {'user_version' if after_a_crash else 'wal_checkpoint(TRUNCATE)'}")
        shutil.copytree(site.state, copy)
    before = {path: path.read_bytes() for path in copy.iterdir()}
    with monkeypatch.context() as disk:
        disk.setattr(store.os, "access", lambda *_: False)
        disk.setattr(unwritable, "why_unwritable", lambda _: "Read-only file system")
        with open_database(copy) as database:
            assert database.execute("SELECT name FROM people").fetchall() == [("Newest",)]
            assert before == {path: path.read_bytes() for path in copy.iterdir()}
            disk.undo()
            with pytest.raises(sqlite3.OperationalError, match="takes writes again"):
                database.execute("SELECT name FROM people")
    with open_database(copy) as database:
        database.execute("DELETE FROM people")


def test_the_spare_socket_serves_only_the_folders_owner(site, monkeypatch):
    (site.state / "control.sock").mkdir(parents=True)
    with control.answering(site.state, {"ping": lambda: "pong"}):
        assert asking.ask(site.config, "ping") == "pong"
        monkeypatch.setattr(control, "is_owners", lambda *_: False)
        with pytest.raises(StoreError, match="did not answer"):
            asking.ask(site.config, "ping")
        monkeypatch.setattr(asking, "is_owners", lambda *_: False)
        with pytest.raises(NotRunningError):
            asking.ask(site.config, "ping")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_not_the_owner(tmp_path):
    os.seteuid(12345)
    try:
        ours, theirs = socket.socketpair()
    finally:
        os.seteuid(0)
    with ours, theirs:
        assert not asking.is_owners(ours, tmp_path)
        os.chown(tmp_path, 12345, -1)
        assert asking.is_owners(ours, tmp_path)


def test_a_closed_connection_to_the_broker_keeps_no_socket(site, broker):
    def handles():
        return len(list(Path("/proc/self/fd").iterdir()))

    gc.disable()
    try:
        before = handles()
        for _ in range(20):
            with connect(site):
                pass
        assert handles() - before < 10
    finally:
        gc.enable()


def test_a_camera_that_fails_leaves_no_frame_for_the_collector(tmp_path, monkeypatch):
    def streams():
        return sum(type(each).__name__ == "_Stream" for each in gc.get_objects())

    webcam = Bus(tmp_path, monkeypatch).plug_in("video0", WALL)
    gc.collect()
    gc.disable()
    try:
        before = streams()
        with watching(vis=usb(webcam)) as watcher:
            watcher.until_well()
            webcam.unplug()
            watcher.until_fault("camera_vis")
            webcam.plug_in()
            watcher.until_well()
            wait_until(lambda: streams() <= before + 1, 10)
    finally:
        gc.enable()
