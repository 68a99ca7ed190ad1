"""The installer, on images. scripts/install runs it on whole systems."""

import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from nightgate_systemd import launcher, snapshot
from nightgate_systemd.installer import install, uninstall
from nightgate_systemd.kit import Kit
from nightgate_systemd.release import activate
from nightgate_systemd.system import InstallError, System
from nightgate_systemd.trial import TRIAL_S, losses
from support.kits import blank_image, tiny_kit
from support.paths import ROOT
from support.site import run, sql

from edge.operations.arming import arm_by_force
from edge.operations.latches import set_latch
from edge.operations.status import Status
from edge.simulate.people import COLLINS

UNITS = "usr/local/lib/systemd/system"

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd here")


@pytest.fixture(autouse=True)
def _no_flush_of_every_disk(monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)


@pytest.fixture
def system(tmp_path):
    return System(blank_image(tmp_path / "image"))


@pytest.fixture
def kit(tmp_path):
    return tiny_kit(tmp_path / "kit")


@pytest.fixture
def in_use(system, kit, site):
    """An installed image, whose state is the site's."""
    install(system, Kit(kit))
    system.state.mkdir()
    site.state.symlink_to(system.state)
    site.enrol("Ada", COLLINS)
    arm_by_force(site.config)
    return system


def installer(kit, system, *words, **options):
    """With -S, Python has its standard library alone."""
    return run(sys.executable, "-IS", kit / "install.py", "--root", system.root, *words, **options)


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def dump(site):
    with closing(sqlite3.connect(site.state / "nightgate.db")) as database:
        return [*database.iterdump(), *database.execute("PRAGMA user_version")]


def test_an_image_of_another_architecture_gets_a_service_that_starts_at_boot(system, kit):
    assert "sets itself up at first boot" in installer(kit, system, umask=0o077).stdout
    release = system.release
    program = (release / "bin/nightgate").read_text()
    assert program.startswith(f"#!/opt/nightgate/{release.name}/bin/python -I\n")
    assert str((release / "bin/python").readlink()) == "/usr/bin/python3.11"
    assert "include-system-site-packages = true" in (release / "pyvenv.cfg").read_text()
    assert (release / "lib/python3.11/site-packages/placed.py").exists()
    links = [path for path in system.root.rglob("*") if path.is_symlink()]
    assert not [link for link in links if link.readlink().is_relative_to(system.root)]
    wanted = system.root / "etc/systemd/system/multi-user.target.wants"
    units = {system.root / link.readlink().relative_to("/") for link in wanted.iterdir()}
    assert units == {*(system.root / UNITS).iterdir()}
    assert all(path.stat().st_mode & 0o004 for path in [release, *tree(release)])


def test_an_upgrade_keeps_the_data_and_a_disabled_service(in_use, site, tmp_path):
    enabled = in_use.root / "etc/systemd/system/multi-user.target.wants/nightgate.service"
    enabled.unlink()
    before = tree(site.state)
    install(in_use, Kit(tiny_kit(tmp_path / "later", "2.0")))
    assert in_use.release.name.startswith("2.0-")
    assert {*in_use.programs.iterdir()} == {in_use.current, in_use.release}
    assert tree(site.state) == before
    assert not enabled.is_symlink()


def test_uninstalling_keeps_the_data_unless_told_otherwise(in_use, site, kit):
    before = tree(site.state)
    assert "data stays" in installer(kit, in_use, "--uninstall").stdout
    left = [path for path in in_use.root.rglob("*") if path.is_symlink() or path.is_file()]
    assert [path.name for path in left if path.parent != in_use.state] == ["python3.11"]
    assert "goes with --uninstall" in installer(kit, in_use, "--purge", status=2).stderr
    assert tree(site.state) == before
    uninstall(in_use, purge=True)
    assert not in_use.state.exists()
    assert "is not installed" in installer(kit, in_use, "--uninstall", status=2).stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("kit/kit.json", b"{", "Cannot read"),
        ("kit/wheels/nightgate-1.0-py3-none-any.whl", b"PK", "is not a whole kit"),
        ("kit/install.py", (ROOT / "systemd/kit_script.py").read_bytes() + b"\n", "damaged"),
        ("image/usr/bin/python3.11", None, "is for bookworm, which has python3.11"),
        ("image/usr/bin/python3.11", b"\x7fELF".ljust(18) + b"\x28\0", "Use a 64-bit system"),
    ],
    ids=["manifest", "cut short", "altered", "other system", "32 bits"],
)
def test_a_kit_that_does_not_fit_changes_nothing(name, content, message, system, kit, tmp_path):
    path = tmp_path / name
    path.write_bytes(content) if content else path.unlink()
    assert message in installer(kit, system, status=2).stderr
    assert not system.programs.exists()


@pytest.mark.parametrize("link", ["opt", "usr/local", "var/lib/nightgate"])
def test_an_images_links_never_lead_to_this_machines_files(link, system, kit, tmp_path):
    (ours := tmp_path / "ours").mkdir()
    (ours / "kept").touch()
    (system.root / link).symlink_to(ours)
    for words in ((), ("--uninstall", "--purge")):
        assert "leads out of the image" in installer(kit, system, *words, status=2).stderr
    assert [*ours.iterdir()] == [ours / "kept"]


def fail_an_upgrade(system, site, tmp_path, migration):
    """As far as the moment of failure, by when the new release has raised a tamper alarm."""
    snapshot.take(system)
    new = system.programs / "2.0"
    Kit(tiny_kit(tmp_path / "later", "2.0")).unpack(system, new)
    activate(system, new)
    set_latch(site.config, "tamper", on=True)
    events = site.events()
    for statement in (*migration, "PRAGMA user_version = 999"):
        sql(site, statement)
    (site.state / "secret.key").write_bytes(b"another")
    (site.state / "new-file").touch()
    return events


@pytest.mark.parametrize("power_cut", [False, True])
def test_going_back_undoes_a_migration_and_keeps_new_events(
    power_cut, in_use, site, tmp_path, monkeypatch
):
    def without_events(lines):
        return [line for line in lines if not re.match("INSERT.*(event|tamper)", str(line))]

    old, before, files = in_use.release, dump(site), tree(site.state)
    count = len(site.events())
    migration = ["DROP TABLE crops", "DELETE FROM templates", "ALTER TABLE events ADD extra"]
    events = fail_an_upgrade(in_use, site, tmp_path, migration)
    if power_cut:
        with monkeypatch.context() as patch:
            patch.setattr(snapshot, "run", lambda *_: run("false"))
            with pytest.raises(AssertionError):
                snapshot.roll_back(in_use)
        assert in_use.held.exists()
    snapshot.roll_back(in_use)
    assert in_use.release == old
    assert not in_use.held.exists()
    assert without_events(dump(site)) == without_events(before)
    assert site.events() == events
    assert len(events) == count + 1
    assert set_latch(site.config, "tamper", on=False)
    assert tree(site.state).keys() == files.keys()
    assert (site.state / "secret.key").read_bytes() == files[site.state / "secret.key"]
    assert not any(in_use.records.iterdir())


def test_events_that_no_longer_fit_are_kept_apart(in_use, site, tmp_path, caplog):
    before = dump(site)
    fail_an_upgrade(in_use, site, tmp_path, ["ALTER TABLE events RENAME TO log"])
    snapshot.roll_back(in_use)
    assert dump(site) == before
    (kept,) = in_use.records.glob("failed-upgrade-*/nightgate.db")
    assert str(kept.parent) in caplog.text


def test_the_next_installer_undoes_an_interrupted_upgrade(in_use, site, kit, tmp_path):
    events = fail_an_upgrade(in_use, site, tmp_path, ["DELETE FROM people"])
    install(in_use, Kit(kit))
    assert sql(site, "SELECT name FROM people") == [("Ada",)]
    assert site.events() == events


def test_a_copy_that_fails_leaves_no_snapshot(system):
    with pytest.raises(InstallError, match="No such file"):
        snapshot.take(system)
    assert not any(system.records.iterdir())


def test_the_trial_outlasts_the_watchdog():
    unit = (ROOT / "systemd/nightgate.service").read_text()
    assert 2 * int(re.search(r"WatchdogSec=(\d+)", unit)[1]) <= TRIAL_S


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ({}, {"faults": {"broker": "Cannot be reached."}, "people": 3}, []),
        ({}, {"frame_rates": {"vis": 15.0, "nir": 0.0}}, ["the nir camera"]),
        ({"frame_rates": {"vis": 0.0}}, {"frame_rates": {"vis": 0.0}}, []),
        ({}, {"door": {"connected": False}}, ["the door"]),
        ({"door": None}, {"door": None}, []),
        ({}, {"faults": {"decision": "Unexpected error."}}, ["recognition"]),
        ({}, {"faults": {"no_frames": "None came."}}, ["recognition"]),
        ({}, {"armed": {"both": "forced"}}, ["the arming of mode nir"]),
        ({}, {"people": 1}, ["1 of 2 people"]),
    ],
)
def test_a_release_fails_its_trial_only_by_what_worked_before(before, after, lost):
    well = {
        "frame_rates": {"vis": 15.0, "nir": 14.0},
        "door": {"connected": True},
        "faults": {},
        "people": 2,
        "armed": {"both": "commissioned", "nir": "commissioned"},
    }
    assert well.keys() <= Status.model_fields.keys()
    assert losses(well | before, well | after) == lost


@needs_systemd
@pytest.mark.parametrize("board", ["bookworm", "jetpack6"])
def test_the_units_are_valid_and_hardened(board, system, tmp_path):
    install(system, Kit(tiny_kit(tmp_path / "kit", system=board)))
    units = sorted((system.root / UNITS).glob("*.service"))
    for unit in units:
        # They are checked against this machine, on which the programs are not installed.
        unit.write_text(re.sub(r"/\S+/bin/(nightgate|provision)", "/bin/true", unit.read_text()))
    verified = run("systemd-analyze", "verify", "--recursive-errors=no", *units)
    assert verified.stdout + verified.stderr == ""
    service = system.root / UNITS / "nightgate.service"
    shown = run("systemd-analyze", "security", "--offline=true", "--threshold=25", service).stdout
    assert ("no access to other software's temporary files" in shown) == (board == "bookworm")


@pytest.mark.parametrize(("command", "keeps_access"), [("people", True), ("doctor", False)])
def test_under_sudo_no_code_is_loaded_from_the_services_home(
    command, keeps_access, system, monkeypatch
):
    started, environment = [], {"HOME": str(system.state), "XDG_DATA_HOME": str(system.state)}
    system.programs.mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", environment)
        patch.setattr(os, "geteuid", lambda: 0)
        patch.setattr(os, "execvp", lambda _, words: started.extend(words))
        launcher.become_the_service_user(system, [command])
    assert environment == {"HOME": os.devnull}
    assert "--reuid=nightgate" in started
    assert ("--ambient-caps=+dac_override" in started) == keeps_access
