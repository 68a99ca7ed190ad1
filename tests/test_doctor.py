import json
import os
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timezone
from functools import partial

import pytest
import typer
from support.console import serving
from support.peers import OFF, Broker, free_port, wait_until
from support.pins import fit_chips
from support.site import sql
from support.views import COLOUR
from support.webcam import Bus

from edge.bundle import loader
from edge.capture import sample
from edge.cli.doctor import doctor
from edge.daemon.doctor import devices, run, services, stored
from edge.daemon.doctor.findings import Subject
from edge.mqtt.connection import Connection, read_credentials
from edge.operations import clock, machine
from edge.operations.arming import arm_by_force
from edge.operations.latches import set_latch
from edge.simulate.people import COLLINS
from edge.store import readonly
from edge.store.lock import sole_terminal

CAMERA = '[cameras.vis]\ndriver = "v4l2"\npath = "absent"'


@pytest.fixture(autouse=True)
def computer(tmp_path, monkeypatch):
    """Stands in for / and /sys, and has no systemd. Returns a function that writes a file there."""
    root = tmp_path / "root"
    monkeypatch.setattr(devices, "ROOT", root)
    monkeypatch.setattr(machine, "SYS", root / "sys")
    monkeypatch.setattr(services, "SYSTEMD", root / "run/systemd/system")

    def write(name, text=""):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        return root / name

    return write


def lines(findings):
    return [f"{each.status} {each.check}: {each.message}" for each in findings]


def told(check, site=None):
    """One check's findings, a line each."""
    bound = partial(check, Subject(site.config)) if site else check
    return "\n".join(f"{each.status}: {each.message}" for each in run.run_checks({"": bound}))


def failures(findings):
    return [each.check for each in findings if each.status == "failed"]


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_sound_terminal_passes_and_nothing_changes(site, board, broker, monkeypatch, capsys):
    monkeypatch.setattr(sample, "FILM_S", 0.2)
    webcam = Bus(site.folder, monkeypatch).plug_in("vis", COLOUR)
    site.configure(CAMERA.replace("absent", str(webcam.path)))
    site.enrol("Ada", COLLINS)
    before = files(site.state)
    with pytest.raises(typer.Exit) as ended:
        doctor(True, site.file)
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert ended.value.exit_code == 0, found
    passed = {each["check"] for each in found if each["status"] == "ok"}
    assert passed >= {"state", "database", "key", "models", "camera vis", "door", "broker"}
    assert (files(site.state), board.commands) == (before, [OFF])


def test_every_fault_is_named_at_once_and_nothing_is_made(site, monkeypatch, capsys):
    monkeypatch.setenv("NIGHTGATE_MODELS", str(site.folder / "models"))
    monkeypatch.setattr(loader, "download", lambda *_: pytest.fail("It downloaded."))
    site.configure(f'{CAMERA}\n[door]\ndriver = "lcus"\nport = "gone"\n[fleet]\nkey_file = "none"')
    site.configure(f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}')
    site.configure('[console]\ncert_file = "no.pem"\nkey_file = "no.pem"')
    with pytest.raises(typer.Exit) as ended:
        doctor(False, site.file)
    printed = capsys.readouterr().out.splitlines()
    failed = [line[8:22].strip() for line in printed if line.startswith("FAILED")]
    assert failed == ["models", "models", "camera vis", "door", "broker", "fleet", "console"]
    assert (ended.value.exit_code, list(site.folder.iterdir())) == (1, [site.file])


def test_a_bad_configuration_leaves_what_can_still_be_checked(site, monkeypatch):
    site.configure("[dor]")
    monkeypatch.setenv("NIGHTGATE_STATE", str(site.state))
    site.state.mkdir()
    site.state.chmod(0o755)
    found = list(run.examine(site.file))
    assert failures(found) == ["configuration", "state"]
    assert "nearest valid key is door" in found[0].message
    assert any("chmod 700" in line for line in lines(found))


def test_a_running_terminal_is_asked_and_its_devices_are_left_alone(site, board, monkeypatch):
    monkeypatch.setattr(devices, "check_camera", lambda *_: pytest.fail("It opened a camera."))
    site.configure(f"{CAMERA}\n[console]\nport = {free_port()}")
    with serving(site) as terminal:
        terminal.report_fault("camera_vis_hung", "Check the cable.")
        terminal.report_fault("reload", "Correct the file.")
        sent = wait_until(lambda: board.commands)
        found = lines(run.examine(site.file))
        assert board.commands == sent
    assert [line for line in found if line.startswith("failed")] == [
        "failed camera vis: Check the cable.",
        "failed terminal: Correct the file.",
    ]
    assert "ok door: The running terminal has its board." in found
    assert any(line.startswith("ok console: It is served at http://127.0.0.1") for line in found)


def test_a_terminal_that_is_starting_keeps_its_board(site, board):
    with sole_terminal(site.state):
        assert "failed: A terminal is starting" in told(devices.door, site)
    assert board.commands == []


def test_a_lost_or_foreign_key_is_found_and_never_replaced(site):
    site.enrol("Ada", COLLINS)
    (site.state / "secret.key").write_bytes(bytes(32))
    assert "the key is another terminal's" in told(stored.key, site)
    (site.state / "secret.key").unlink()
    assert "failed: Cannot use the key" in told(stored.key, site)
    assert not (site.state / "secret.key").exists()


def test_an_old_or_damaged_database_is_told_once_and_left_as_it_is(site):
    site.configure(CAMERA)
    arm_by_force(site.config)
    assert "warning: Mode vis was armed by force" in told(stored.arming, site)
    ((page,),) = sql(site, "SELECT rootpage FROM sqlite_master WHERE name = 'events'")
    with (site.state / "nightgate.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "`nightgate restore`" in told(stored.database, site)
    sql(site, "PRAGMA user_version = 1")
    subject, before = Subject(site.config), files(site.state)
    checks = {c.__name__: partial(c, subject) for c in (stored.database, stored.key)}
    first, second = lines(run.run_checks(checks))
    assert "is an older Nightgate's" in first
    assert second == "skipped key: It needs the fix under `database`."
    assert files(site.state) == before


def test_the_search_for_damage_gives_up_in_time(monkeypatch):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE many AS SELECT 1 UNION SELECT 2")
        assert readonly.is_sound(database)
        monkeypatch.setattr(readonly, "CHECK_S", 1.0)
        # A few of its steps now outlast the limit.
        database.set_progress_handler(lambda: time.sleep(0.3), 1)
        assert readonly.is_sound(database) is None


def test_a_latch_fails_and_names_its_command(site):
    set_latch(site.config, "lockdown", True)
    assert told(stored.latched, site).startswith("failed")
    assert "`nightgate door release`" in told(stored.latched, site)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away")
def test_a_file_of_another_owner_fails(site):
    arm_by_force(site.config)
    os.chown(site.state, 54321, -1)
    assert f"Run `sudo chown -R 54321 {site.state}`" in told(stored.state_folder, site)


def test_a_full_disk_and_a_hot_board(site, computer, monkeypatch):
    usage = shutil.disk_usage(site.folder)._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert told(stored.disk, site).startswith("failed: Only 1 MB")
    computer("sys/class/thermal/thermal_zone0/temp", "83000")
    assert told(devices.heat).startswith("warning: The board is at 83")
    computer("sys/devices/platform/soc/soc:firmware/get_throttled", "50005")
    assert told(devices.heat).startswith("failed: Heat or a weak supply")


def test_the_clock_and_the_zone(site, monkeypatch):
    site.configure('[clock]\nzone = "Asia/Tokyo"\ntrust = []')
    assert told(stored.time_source, site).startswith("warning: Nothing vouches")
    monkeypatch.setattr(clock, "utc_now", lambda: datetime(1970, 1, 1, tzinfo=timezone.utc))
    assert told(stored.time_source, site).startswith("failed: It is not 1970")
    assert told(stored.time_zone, site) == "ok: It is 1970-01-01 09:00 in Asia/Tokyo."


def test_the_traps_of_a_serial_port(site, board, computer):
    assert "cannot relock" in told(devices.door, site)
    computer("usr/sbin/ModemManager")
    assert "ModemManager" in told(devices.door, site)
    number = board.port.stat().st_rdev
    computer(f"run/udev/data/c{os.major(number)}:{os.minor(number)}", "E:ID_MM_DEVICE_IGNORE=1")
    assert "ModemManager" not in told(devices.door, site)

    site.file.write_text(site.file.read_text().replace(str(board.port), "/dev/ttyUSB-absent"))
    computer("usr/lib/udev/rules.d/85-brltty.rules", 'ENV{PRODUCT}=="1a86/7523/*", GOTO="run"')
    assert "another adapter after a reboot" in told(devices.door, site)
    assert "apt remove brltty" in told(devices.door, site)
    computer("etc/udev/rules.d/85-brltty.rules")
    assert "brltty" not in told(devices.door, site)


@pytest.mark.parametrize(
    ("line", "is_strict"),
    [
        ("dtparam=strict_gpiod", True),
        ("dtparam=audio=on,strict_gpiod=on", True),
        ("#dtparam=strict_gpiod", False),
        ("dtparam=strict_gpiod=off", False),
    ],
)
def test_a_relays_line_is_never_driven(site, computer, monkeypatch, line, is_strict):
    (pins,) = fit_chips(monkeypatch, site.folder, "pinctrl-rp1")
    site.configure('[door]\ndriver = "gpio"\nline = 17')
    computer("boot/firmware/config.txt", f"arm_64bit=1\n{line}\n")
    found = told(devices.pins, site) + told(devices.door, site)
    assert ("strict_gpiod" not in found, "failed" in found, pins.levels) == (is_strict, False, {})


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_the_access_list_is_tried_with_no_event_and_nothing_retained(site, monkeypatch, protocol):
    with closing(Broker(site.folder)) as broker:
        (site.folder / "acl").write_text("topic read #\ntopic readwrite nightgate/north-gate/#\n")
        broker.start(f"allow_anonymous true\nacl_file {site.folder / 'acl'}")
        site.configure(f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\nprotocol = "{protocol}"')
        mqtt = site.config.mqtt.model_copy(update={"protocol": "5"})
        with closing(Connection(mqtt, read_credentials(mqtt))) as witness:
            witness.subscribe(["#"])
            witness.publish("refused", "")
            witness.flush()
            assert told(services.broker, site).startswith("ok")
            witness.publish("nightgate/north-gate/end", "")
            witness.flush()
            heard = [(each.topic, each.is_retained) for each in witness.receive()]
        assert heard[0] == ("nightgate/north-gate/answer", False)
        assert heard[1:] in ([], [("nightgate/north-gate/end", False)])
        monkeypatch.setattr(services, "ECHO_S", 0.3)
        site.file.write_text(site.file.read_text().replace("north", "south"))
        assert "nightgate/south-gate/#" in told(services.broker, site)


def test_a_refused_login_fails(site):
    with closing(Broker(site.folder)) as broker:
        broker.start("allow_anonymous false")
        site.configure(f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}')
        assert "Check username, password" in told(services.broker, site)


def test_a_fleets_terminal_passes_over_tls_with_its_own_key_only(fleet):
    gate = fleet.add("east")
    assert told(services.broker, gate).endswith("login and messages, with TLS.")
    assert told(services.fleet, gate).startswith("ok")
    gate.file.write_text(gate.file.read_text().replace('id = "east"', 'id = "west"'))
    assert "belongs to the terminal east" in told(services.fleet, gate)


def test_a_taken_console_port_fails(site):
    with socket.create_server(("127.0.0.1", 0)) as other:
        site.configure(f"[console]\nport = {other.getsockname()[1]}")
        assert told(services.console, site).startswith("failed: The console cannot listen")


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("loaded enabled running", "ok: It is running."),
        ("loaded disabled running", "failed: It will not start at boot."),
        ("loaded enabled auto-restart", "failed: It is not up (auto-restart)."),
        ("loaded enabled dead", "warning: It is stopped."),
        ("not-found '' dead", "warning: It is not installed"),
    ],
)
def test_the_service(computer, monkeypatch, shown, expected):
    computer("run/systemd/system/unit")
    script = f"#!/bin/sh\nprintf 'LoadState=%s\\nUnitFileState=%s\\nSubState=%s\\n' {shown}"
    (systemctl := computer("bin/systemctl", script)).chmod(0o755)
    monkeypatch.setenv("PATH", str(systemctl.parent))
    assert told(services.service).startswith(expected)
