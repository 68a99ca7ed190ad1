"""Provisioning from the boot partition, and cloned cards."""

import os

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st
from nightgate_systemd import boot_folder, identity
from nightgate_systemd.provision import take_settings
from nightgate_systemd.system import System, run
from support.kits import blank_image
from support.paths import ROOT

from edge.config import load_config
from edge.errors import NightgateError

CAMERA = '[cameras.vis]\ndriver = "v4l2"\npath = "/dev/video0"\n'
CONFIG = '# Gate\n[mqtt]\nhost = "broker"\nusername = "gate"\npassword_file = "keys/password"\n'
CONFIG += CAMERA


@pytest.fixture(autouse=True)
def _no_flush_of_every_disk(monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)


def card(root, board="1000aa", serial="card-1"):
    system = System(blank_image(root))
    system.settings.mkdir()
    system.state.mkdir()
    fit(system, board, serial)
    return system


def fit(system, board, serial):
    device = system.root.stat().st_dev
    partition = system.root / f"sys/dev/block/{os.major(device)}:{os.minor(device)}"
    partition.mkdir(parents=True, exist_ok=True)
    write(partition.parent, {"device/cid": f"{serial}\n"})
    write(system.root, {"sys/firmware/devicetree/base/serial-number": f"{board}\0"})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def boot_with(system, files):
    if (
        not (system.settings / "keys").exists()
        and not (system.root / "boot/firmware/nightgate").exists()
    ):
        files = {"keys/password": ""} | files
    write(system.root / "boot/firmware/nightgate", files)
    take_settings(system)
    return load_config(system.config)


def report(system):
    return (system.root / "boot/firmware/nightgate-report.txt").read_text()


@pytest.fixture
def system(tmp_path):
    return card(tmp_path / "card")


def test_every_file_moves_into_place_and_the_secrets_are_overwritten(system, tmp_path):
    folder = system.root / "boot/firmware/nightgate"
    write(folder, {"keys/password": "hunter2", "._nightgate.toml": b"\xff"})
    os.link(folder / "keys/password", tmp_path / "undeleted")
    config = boot_with(system, {"nightgate.toml": CONFIG})
    assert config.mqtt.password_file.read_text() == "hunter2"
    assert system.config.read_text().startswith(CONFIG)
    assert {path.name for path in system.settings.iterdir()} == {"nightgate.toml", "keys"}
    assert [path.name for path in folder.parent.iterdir()] == ["nightgate-report.txt"]
    assert (tmp_path / "undeleted").read_bytes() == bytes(7)
    assert f"Terminal {config.terminal.id} took these files" in report(system)


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + CONFIG, CONFIG.replace("\n", "\r\n"), CONFIG.strip(), CONFIG.encode("utf-16")],
)
def test_a_file_from_any_editor_gives_the_same_settings(text, system):
    clean = boot_with(system, {"nightgate.toml": CONFIG})
    assert boot_with(system, {"nightgate.toml": text}) == clean


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"nightgate.toml": "[mqtt]\nhots = 1"}, "hots"),
        ({"nightgate.toml": CONFIG.replace(CAMERA, "")}, "has no camera"),
        ({"nightgate.toml": CONFIG.replace("keys/", "")}, "names password, which is missing"),
        ({"nightgate.toml": CONFIG.replace("keys/", "/etc/nightgate/")}, "which is missing"),
        ({"nightgate.toml.txt": CONFIG}, "Rename"),
        ({"nightgate/nightgate.toml": CONFIG}, "Rename"),
        ({f"{n}.jpg": "" for n in range(boot_folder.MAX_FILES)}, "has over 200 files"),
    ],
)
def test_a_mistake_is_reported_on_the_card_and_replaces_nothing(files, message, system):
    working = boot_with(system, {"nightgate.toml": CONFIG, "keys/password": "old"})
    with pytest.raises(NightgateError, match=message):
        boot_with(system, {"keys/password": "new"} | files)
    assert message in report(system)
    assert load_config(system.config) == working
    assert working.mqtt.password_file.read_text() == "old"
    assert (system.root / "boot/firmware/nightgate/keys/password").read_text() == "new"


def test_files_that_a_power_cut_left_half_wiped_are_not_taken_in(system):
    config = boot_with(system, {"nightgate.toml": CONFIG, "keys/password": "hunter2"})
    write(system.root / "boot/firmware/nightgate-taken", {"keys/password": bytes(7)})
    take_settings(system)
    assert config.mqtt.password_file.read_text() == "hunter2"
    assert not (system.root / "boot/firmware/nightgate-taken").exists()


@pytest.mark.parametrize("boards", [("1000aa", "1000bb"), ("", "")])
def test_cards_from_one_image_get_their_own_ids(boards, tmp_path):
    cards = [card(tmp_path / str(number), board) for number, board in enumerate(boards)]
    first, second = (boot_with(each, {"nightgate.toml": CONFIG}).terminal.id for each in cards)
    assert first != second
    assert boot_with(cards[0], {"nightgate.toml": CAMERA}).terminal.id == first


@pytest.mark.parametrize(
    ("board", "serial", "is_clone"),
    [
        ("1000aa", "card-1", False),
        ("1000bb", "card-1", False),
        ("1000aa", "card-2", False),
        ("", "card-2", False),
        ("1000bb", "card-2", True),
        ("1000bb", "", True),
    ],
)
def test_a_clone_starts_afresh_and_a_repair_does_not(board, serial, is_clone, system):
    boot_with(system, {"nightgate.toml": f'[terminal]\nid = "north"\n{CONFIG}', "client.pem": ""})
    write(system.state, {"secret.key": "north's"})
    write(system.current, {"finished": ""})
    fit(system, board, serial)
    take_settings(system)
    assert (system.current / "finished").exists() != is_clone
    assert not system.held.exists()
    assert (load_config(system.config).terminal.id != "north") == is_clone
    (key,) = system.root.rglob("secret.key")
    assert key.is_relative_to(system.records if is_clone else system.state)
    assert (system.settings / "client.pem").exists() != is_clone
    write(system.state, {"kept": ""})
    take_settings(system)
    assert (system.state / "kept").exists()


def test_a_clone_that_cannot_be_cleared_does_not_start(system, monkeypatch):
    boot_with(system, {"nightgate.toml": CONFIG})
    fit(system, "1000bb", "card-2")
    with monkeypatch.context() as patch:
        patch.setattr(identity, "run", lambda *_: run("false"))
        with pytest.raises(NightgateError):
            take_settings(system)
    assert system.held.exists()
    unit = (ROOT / "systemd/nightgate.service").read_text()
    assert f"ConditionPathExists=!{system.inside(system.held)}\n" in unit
    take_settings(system)
    assert not system.held.exists()


def test_the_configuration_that_is_replaced_is_kept(system):
    boot_with(system, {"nightgate.toml": CONFIG})
    old = system.config.read_bytes()
    boot_with(system, {"nightgate.toml": CAMERA})
    assert (system.settings / "nightgate.toml.replaced").read_bytes() == old
    assert report(system).endswith(": nightgate.toml\n")


comments = st.sampled_from(["", "# [terminal]\n", '# id = "x"\n', "\n"])


@given(
    st.permutations(['[cameras.nir]\nid = "i2c@80000"', "[access]\nframes = 4", None]),
    st.sampled_from(["", "[terminal]", " [ terminal ] # here"]),
    st.lists(st.sampled_from(['id = "old" # mine', 'state = "id"']), unique=True),
    comments,
)
def test_setting_the_id_changes_nothing_else(sections, header, keys, comment):
    own = f"\n{comment}".join([header, *keys]) if header else ""
    text = f"\n{comment}".join(section or own for section in sections)
    before = tomli.loads(text)
    expected = before | {"terminal": before.get("terminal", {}) | {"id": "new"}}
    assert tomli.loads(identity.with_id(text, "new")) == expected
