"""Backing up, and restoring onto a new board or over a terminal in use."""

import os
import pty
import shutil
import stat
import subprocess
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from fixtures import make_backup
from support.acting import filmed, nobody, only, scene
from support.fleet import linked, names
from support.paths import BIN
from support.peers import wait_until
from support.site import Installation, access, grants, reasons, sql
from support.traces import enrol_in_full, found_in_folder
from test_daemon import fit_cameras

from edge.cli.backup import _passphrase
from edge.errors import InputError, StoreError
from edge.operations import clock, latches
from edge.operations.arming import arm_by_force, note_camera
from edge.operations.backup import cipher
from edge.operations.backup import restore as restoring
from edge.operations.backup.restore import accept, describe_age, restore
from edge.operations.backup.save import back_up, place_for
from edge.operations.consent import consents_of
from edge.operations.people import list_people, remove_person
from edge.operations.photos import photos_of, remove_numbered_photo
from edge.operations.retention import purge_now
from edge.operations.rules import set_terms
from edge.simulate.people import COLLINS, HOPPER
from edge.store import commissions, erased, modes, people, templates
from edge.store.commissions import Commission
from edge.store.database import open_database
from edge.store.lock import sole_terminal
from edge.store.vault import Vault
from edge.values import Template

WORDS = "five quite ordinary random words"


@pytest.fixture(autouse=True)
def quick_key(monkeypatch):
    monkeypatch.setattr(cipher, "COST", 1)


@pytest.fixture
def new(site):
    (site.folder / "new").mkdir()
    return Installation(site.folder / "new", site.pipeline)


def save(site):
    back_up(site.config, file := site.folder / "gate.backup", WORDS)
    return file


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def latched(site):
    with open_database(site.state) as database:
        return latches.in_force(database)


def test_a_running_terminal_moves_to_a_new_board_which_waits_for_the_operator(site, new):
    site.enrol("Zebedee", COLLINS)
    arm_by_force(site.config)
    visit = only("vis", scene(site.pipeline, COLLINS))
    fit_cameras(site, filmed(visit, 15) + nobody(visit))
    with site.process("run"):
        wait_until(lambda: grants(site.events()))
        site.command("backup", site.folder, input=f"{WORDS}\n")
    (file,) = site.folder.glob("nightgate-north-gate-*.backup")
    assert b"Zebedee" not in file.read_bytes()
    (new.folder / "words").write_text(WORDS)
    done = new.command("restore", file, "--passphrase-file", new.folder / "words")
    assert "Nobody is admitted" in done.stdout
    assert "Zebedee" in grants(new.events())
    assert reasons(new.play(filmed(visit, 6))) == ["restored"]
    assert "Accepted the backup" in new.command("restore", "--accept").stdout
    (event,) = access(new.play(filmed(visit, 6)))
    assert (event["decision"], event["person"], event["armed"]) == ("granted", "Zebedee", True)
    assert accept(new.config) is None


def test_all_that_a_new_board_needs_comes_along_and_stays_private(site, new):
    note_camera(site.config, "vis", "imx219 640x480")
    with open_database(site.state) as database:
        commission = Commission("vis", "model", {"vis": np.ones(3)}, passed=True)
        commissions.save(database, Vault(site.state, database), commission)
        modes.arm(database, "vis", "commissioned")
    needed = ["fleet/terminal.key", "liveness/model/vit.onnx", "reports/a.md"]
    for name in [*needed, "daemon.lock", ".cache/junk", "liveness/.unfinished-1/a"]:
        (site.state / name).parent.mkdir(parents=True, exist_ok=True)
        (site.state / name).write_text(name)
    (site.state / "link").symlink_to(site.file)
    note_camera(new.config, "vis", "another camera")
    folder = new.state.stat().st_ino
    restore(new.config, save(site), WORDS)
    files = {str(path.relative_to(new.state)) for path in new.state.rglob("*") if path.is_file()}
    assert files == {*needed, "nightgate.db", "secret.key", "daemon.lock"}
    assert [(new.state / name).read_text() for name in needed] == needed
    paths = [path for path in new.state.rglob("*") if path.name != "daemon.lock"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
    assert new.state.stat().st_ino == folder
    assert not note_camera(new.config, "vis", "imx219 640x480")
    with open_database(new.state) as database:
        assert modes.armed(database) == {"vis": "commissioned"}
        assert commissions.load(database, Vault(new.state, database))[0].passed
    assert note_camera(new.config, "vis", "another camera") == ["vis"]


def test_a_wrong_passphrase_or_a_damaged_file_changes_nothing(site, new):
    site.enrol("Ada", COLLINS)
    whole = (file := save(site)).read_bytes()
    for content, words, message in [
        (whole, WORDS.upper(), "passphrase is wrong"),
        (whole[:-1], WORDS, "damaged"),
        (whole[:-99] + bytes(99), WORDS, "damaged"),
        (whole[:16] + b"\2" + whole[17:], WORDS, "newer Nightgate"),
        (b"", WORDS, "not a Nightgate backup"),
    ]:
        file.write_bytes(content)
        before = tree(site.folder)
        for each in (site, new):
            with pytest.raises(InputError, match=message):
                restore(each.config, file, words, replace=True)
        assert tree(site.folder) == before


def test_a_backup_of_a_newer_schema_changes_nothing(site, new, monkeypatch):
    schema = shutil.copytree(Path(erased.__file__).with_name("schema"), site.folder / "schema")
    (schema / "999.sql").write_text("CREATE TABLE later (a)")
    with monkeypatch.context() as patch:
        patch.setattr("edge.store.database.SCHEMA", schema)
        file = save(site)
    new.enrol("Ben", HOPPER)
    with pytest.raises(StoreError, match="newer Nightgate"):
        restore(new.config, file, WORDS, replace=True)
    assert (names(new), latched(new)) == (["Ben"], set())
    assert not list(new.state.glob(".*"))


def test_an_old_backup_revives_nobody_and_loses_no_event_or_lockdown(site):
    traces, ben = enrol_in_full(site), site.enrol("Ben", HOPPER)
    with open_database(site.state) as database:
        wrong = Template("vis", {"vis": make_backup.EMBEDDING}, make_backup.CROP)
        templates.add(database, Vault(site.state, database), ben, wrong, "made-up")
    file = save(site)
    remove_person(site.config, "STAFF-77123")
    remove_numbered_photo(site.config, "Ben", 3)
    latches.set_latch(site.config, "lockdown", True)
    logged = [event["id"] for event in site.events()]
    with pytest.raises(InputError, match="--replace"):
        restore(site.config, file, WORDS)
    for _ in range(2):
        carried = restore(site.config, file, WORDS, replace=True).carried
        assert (carried.erased, carried.photos, carried.unread) == (1, 1, [])
        assert found_in_folder(site, traces) == []
    assert [photo.number for photo in photos_of(site.config, "Ben")] == [2]
    assert (names(site), latched(site)) == (["Ben"], {"lockdown", "restored"})
    ids = [event["id"] for event in site.events()]
    assert (ids[: len(logged)], len(set(ids))) == (logged, len(ids))


def swap_photo_after_a_backup(site):
    """Ada's only photo in the backup is one that she has no more."""
    site.enrol("Ada", COLLINS)
    file = save(site)
    site.enrol("Ada", HOPPER, claim="same person")
    remove_numbered_photo(site.config, "Ada", 1)
    return file


def test_a_restore_names_whom_it_drops_suspends_or_leaves_with_no_photo(site):
    file = swap_photo_after_a_backup(site)
    ada, _ = set_terms(site.config, "Ada", {"suspended": True})
    with open_database(site.state) as database:
        cy = people.add(database, "Cy")
    for name in ("fleet/terminal.key", "notes/mine.txt"):
        (site.state / name).parent.mkdir()
        (site.state / name).touch()
    told = site.command("restore", file, "--replace", input=WORDS).stdout
    assert f"still suspended:\n  {ada.id}  Ada\n" in told
    assert f"Enrol them again:\n  {cy.id}  Cy\n" in told
    assert f"PHOTO`:\n  {ada.id}  Ada\nRemoved, since the backup has none: fleet/." in told
    assert [(site.state / name).exists() for name in ("fleet", "notes")] == [False, True]
    assert site.enrol("Ada", HOPPER) == ada
    assert [(each.photos, each.terms.suspended) for each in list_people(site.config)] == [(1, True)]


def test_someone_with_no_photo_holds_up_no_fleet(fleet, site):
    gate = fleet.add("gate")
    restore(site.config, swap_photo_after_a_backup(site), WORDS, replace=True)
    site.enrol("Ben", HOPPER), fleet.sync(force=True)
    with linked(gate):
        wait_until(lambda: names(gate) == ["Ben"])
        site.enrol("Ada", COLLINS), fleet.sync()
        wait_until(lambda: names(gate) == ["Ada", "Ben"])


def test_another_terminals_backup_replaces_nothing(site):
    site.enrol("Ada", COLLINS)
    file, before = Path(make_backup.__file__).with_name("format-1.backup"), site.events()
    with pytest.raises(InputError, match="of the terminal fixture"):
        restore(site.config, file, make_backup.PASSPHRASE, replace=True)
    assert (names(site), site.events()) == (["Ada"], before)


def test_a_store_that_is_sound_but_cannot_be_opened_is_not_discarded(site):
    latches.set_latch(site.config, "lockdown", True)
    file, ((version,),) = save(site), sql(site, "PRAGMA user_version")
    sql(site, "PRAGMA user_version = 999")
    with pytest.raises(StoreError, match="newer Nightgate"):
        restore(site.config, file, WORDS, replace=True)
    sql(site, f"PRAGMA user_version = {version}")
    # As with a wrong owner, SQLite cannot open its log.
    (log := site.state / "nightgate.db-wal").mkdir()
    with pytest.raises(StoreError, match="Cannot use"):
        restore(site.config, file, WORDS, replace=True)
    log.rmdir()
    assert latched(site) == {"lockdown"}


def test_an_erasure_or_a_purge_clears_what_a_killed_restore_left(site):
    traces = enrol_in_full(site)
    copy, stage = shutil.copytree(site.state, site.folder / "copy"), site.state / restoring.STAGE
    for clear in (lambda config: remove_person(config, "STAFF-77123"), purge_now):
        shutil.copytree(copy, stage)
        clear(site.config)
        assert (stage.exists(), found_in_folder(site, traces)) == (False, [])
    with sole_terminal(site.state):
        stage.mkdir()
        purge_now(site.config)
        assert stage.exists()


def test_a_damaged_store_is_replaced_only_with_a_warning(site):
    site.enrol("Ada", COLLINS)
    file = save(site)
    ((page,),) = sql(site, "SELECT rootpage FROM sqlite_master WHERE name = 'events'")
    remove_person(site.config, "Ada")
    with (site.state / "nightgate.db").open("r+b") as database:
        os.pwrite(database.fileno(), b"junk" * 1024, (page - 1) * 4096)
    with pytest.raises(StoreError, match="damaged"):
        back_up(site.config, site.folder / "bad.backup", WORDS)
    assert restore(site.config, file, WORDS, replace=True).carried.unread == ["events"]
    assert names(site) == []
    (site.state / "nightgate.db").write_bytes(b"junk" * 500)
    with pytest.raises(InputError, match="must be erased again"):
        restore(site.config, file, WORDS)
    assert "erasures" in restore(site.config, file, WORDS, replace=True).carried.unread
    assert names(site) == ["Ada"]


def test_a_folder_in_use_by_another_program_is_left_alone(site):
    file = save(site)
    with sole_terminal(site.state), pytest.raises(StoreError, match="already running"):
        restore(site.config, file, WORDS)
    with open_database(site.state), pytest.raises(StoreError, match="Another program"):
        restore(site.config, file, WORDS)
    assert latched(site) == set()


def test_an_interrupted_restore_admits_nobody_until_it_is_run_again(site, new, monkeypatch):
    site.enrol("Ada", COLLINS)
    file, move = save(site), Path.replace

    def cut_power(path, target):
        if path.name != "nightgate.db":
            raise KeyboardInterrupt
        move(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", cut_power)
        patch.setattr(restoring, "drop_unfinished", lambda _: None)
        with pytest.raises(KeyboardInterrupt):
            restore(new.config, file, WORDS)
    with pytest.raises(InputError, match="interrupted"):
        accept(new.config)
    assert latched(new) == {"restored"}
    restore(new.config, file, WORDS, replace=True)
    assert accept(new.config)
    assert len(photos_of(new.config, "Ada")) == 1


def test_a_fleets_restored_terminal_and_operator_learn_who_was_revoked(fleet, site):
    gate = fleet.add("gate")
    site.enrol("Ada", COLLINS), site.enrol("Ben", HOPPER), fleet.sync()
    with linked(gate):
        wait_until(lambda: names(gate) == ["Ada", "Ben"])
    files = save(gate), save(site)
    remove_person(site.config, "Ada"), fleet.sync()
    shutil.rmtree(gate.state)
    (site.state / "nightgate.db").unlink()
    for each, file in zip((gate, site), files, strict=True):
        restore(each.config, file, WORDS)
        assert (names(each), latched(each)) == (["Ada", "Ben"], {"restored"})
    with pytest.raises(InputError, match="fleet sync --force"):
        accept(site.config)
    fleet.sync(force=True)
    assert (names(site), latched(site)) == (["Ben"], set())
    with linked(gate):
        wait_until(lambda: not latched(gate))
        assert names(gate) == ["Ben"]


def test_the_age_is_told_only_where_the_clocks_allow(site, monkeypatch):
    site.configure('[clock]\ntrust = ["always"]')
    label = restoring.check(save(site), WORDS)
    monkeypatch.setattr(clock, "utc_now", lambda: label.made + timedelta(days=40, hours=3))
    assert "40 d 3 h old" in describe_age(site.config, label)
    assert "if its" in describe_age(site.config, label.model_copy(update={"clock_trusted": False}))
    monkeypatch.setattr(clock, "utc_now", lambda: label.made - timedelta(days=1))
    assert "unknown" in describe_age(site.config, label)


def test_a_backup_is_refused_where_it_would_do_harm(site, new):
    file = save(site)
    for each, target, message in [
        (new, file, "nothing to back up"),
        (site, file, "--overwrite"),
        (site, site.state, "lost with it"),
        (site, site.folder / "usb/gate.backup", "mounted"),
    ]:
        with pytest.raises(InputError, match=message):
            place_for(each.config, target)
    with pytest.raises(InputError, match="12 characters"):
        back_up(site.config, file, "secret")


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        (f"\ufeff{WORDS} \r\n\r\n".encode(), None),
        (WORDS.encode("utf-16"), "UTF-8"),
        (b"-----BEGIN KEY-----\nabc\n", "one line"),
        (b"\n", "one line"),
        (b"a" * 2000, "1,024 bytes"),
    ],
)
def test_a_passphrase_file_is_read_as_editors_save_it(tmp_path, content, refusal):
    (path := tmp_path / "words").write_bytes(content)
    if refusal:
        with pytest.raises(InputError, match=refusal):
            _passphrase(path)
    else:
        assert _passphrase(path) == WORDS


def test_the_prompt_asks_twice_and_shows_nothing(site):
    list_people(site.config)
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", BIN / "nightgate", "backup", site.folder, "--config", site.file]
    with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE, text=True) as process:
        shown = b""
        for prompt, typed in ((b"Passphrase: ", WORDS), (b"Again: ", WORDS[1:])):
            while prompt not in shown:
                shown += os.read(keyboard, 100)
            os.write(keyboard, f"{typed}\n".encode())
        assert "passphrases differ" in process.stderr.read()
    os.close(keyboard)
    os.close(terminal)
    assert (process.returncode, b"ordinary" in shown) == (2, False)


def test_the_first_formats_backup_still_opens(site):
    file = Path(make_backup.__file__).with_name("format-1.backup")
    assert restore(site.config, file, make_backup.PASSPHRASE).label.terminal == "fixture"
    (person,) = list_people(site.config)
    assert (person.name, person.terms.card) == ("Test Person", "18:12345")
    assert np.array_equal(photos_of(site.config, person.id)[0].crop, make_backup.CROP)
    assert consents_of(site.config, person.id)[0].consent.notice == "notice-1"
    assert grants(site.events()) == ["Test Person", None]
    assert (site.state / make_backup.NOTE).read_text() == "Made up.\n"
    with open_database(site.state) as database:
        (row,) = templates.load(database, Vault(site.state, database), "made-up")
        assert np.array_equal(row.faceprint["vis"], make_backup.EMBEDDING)
        assert modes.armed(database) == {"vis": "forced"}
        assert erased.includes(database, erased.Traits([], ["erased person"], [], False))
