"""`nightgate init`, on stand-in cameras and a pseudo-terminal."""

import os
import re
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.acting import WALL
from support.csi import Pi, fit_jetson, name_node
from support.paths import BIN, ROOT
from support.peers import Board
from support.site import run
from support.views import COLOUR, GREY, NIGHT, PURPLE
from support.webcam import Bus
from tomli import loads

from edge.capture import sample, v4l2
from edge.cli.init import init
from edge.config import load_config
from edge.config.cameras import CameraConfig
from edge.errors import InputError
from edge.operations.init import cameras, ports
from edge.operations.init.bands import Choice, choose_bands
from edge.operations.init.run import initialise
from edge.operations.init.text import configuration

SOCKET = "platform-xhci-hcd.0-usb-0:1"


@pytest.fixture
def bus(tmp_path, monkeypatch):
    """A computer with nothing plugged in."""
    for module, name in ((cameras, "BY_PATH"), (ports, "BY_PATH"), (v4l2, "SYSFS")):
        (folder := tmp_path / module.__name__).mkdir()
        monkeypatch.setattr(module, name, folder)
    monkeypatch.setattr(ports.list_ports, "comports", list)
    monkeypatch.setattr(sample, "FILM_S", 0.4)
    return Bus(cameras.BY_PATH, monkeypatch)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "etc/nightgate.toml"


@pytest.fixture
def relay(bus, monkeypatch):
    with closing(Board(ports.BY_PATH / f"{SOCKET}:1.0-port0")) as board:
        usb = SimpleNamespace(device=os.path.realpath(board.port), vid=0x1A86, product="USB Serial")
        built_in = SimpleNamespace(device="/dev/ttyAMA0", vid=None)
        monkeypatch.setattr(ports.list_ports, "comports", lambda: [usb, built_in])
        yield board


def test_a_colour_and_ir_module_and_a_relay_are_found(bus, relay, file, capsys):
    vis = bus.plug_in(f"{SOCKET}:1.0-video-index0", COLOUR)
    nir = bus.plug_in(f"{SOCKET}:1.2-video-index0", GREY, size=(340, 340), formats=["GREY"])
    bus.plug_in(f"{SOCKET}:1.0-video-index1", formats=[])
    (bus.folder / vis.path.name.replace("usb", "usbv2")).symlink_to(vis.path)
    init(config=file)
    config = load_config(file)
    assert config.cameras.vis == CameraConfig(driver="v4l2", path=vis.path, format="MJPG")
    assert config.cameras.nir == CameraConfig(
        driver="v4l2", path=nir.path, width=340, height=340, fps=30.0, format="GREY"
    )
    assert config.door is None
    shown = capsys.readouterr().out
    assert f"{nir.path} is nir: its format is grey" in shown
    assert "Cannot" not in shown

    # Every setting that it offers as a comment works once the # is gone.
    file.write_text(re.sub(r"(?m)^# (\[|\w+ = )", r"\1", file.read_text()))
    config = load_config(file)
    assert (config.door.driver, config.door.port) == ("lcus", relay.port)
    assert (config.cameras.illuminator.line, config.cameras.nir.rotate) == (17, 180)
    assert relay.commands == []


def test_a_named_board_is_set_up_and_is_sent_nothing(bus, relay, file):
    initialise(file, "kmtronic", replace=False)
    door = load_config(file).door
    assert (door.driver, door.port, relay.commands) == ("kmtronic", relay.port, [])


@pytest.mark.parametrize("images", [[], [NIGHT]])
def test_setting_up_no_camera_is_a_failure(bus, file, images, capsys):
    for image in images:
        bus.plug_in(f"{SOCKET}:1.0-video-index0", image)
    with pytest.raises(InputError, match="No camera is set up"):
        init(config=file)
    assert "Next" not in capsys.readouterr().out


def test_a_named_board_must_be_there(bus, file):
    with pytest.raises(InputError, match="0 are plugged in"):
        initialise(file, "lcus", replace=False)
    assert not file.exists()


def test_twin_pi_cameras_are_told_apart_and_the_noir_one_is_tuned(bus, file, tmp_path, monkeypatch):
    name_node("rp1-cfe-csi2_ch0")
    pi = Pi(tmp_path, monkeypatch)
    pi.connect("80000", COLOUR)
    pi.connect("88000", PURPLE)
    initialise(file, None, replace=False)
    fitted = load_config(file).cameras
    assert (fitted.vis.id, fitted.vis.tuning) == ("i2c@80000/imx219@10", None)
    assert (fitted.nir.id, fitted.nir.tuning) == ("i2c@88000/imx219@10", "imx219_noir.json")


def test_a_jetson_camera_gets_its_sensors_shape(bus, file, tmp_path, monkeypatch):
    fit_jetson(tmp_path, monkeypatch)
    monkeypatch.setattr(cameras, "JETSON_HEIGHT", 720)
    name_node("vi-output, imx219 9-0010")
    initialise(file, None, replace=False)
    expected = CameraConfig(driver="jetson", sensor=0, width=960, height=540)
    assert load_config(file).cameras.fitted == {"vis": expected}


@pytest.mark.parametrize(
    ("images", "bands"),
    [
        ([GREY, COLOUR], ["nir", "vis"]),
        ([NIGHT, PURPLE], ["vis", "nir"]),
        ([NIGHT, COLOUR], ["nir", "vis"]),
        ([WALL, GREY], ["vis", "nir"]),
        ([COLOUR, COLOUR], ["vis", None]),
        ([COLOUR, WALL], ["vis", None]),
        ([NIGHT, NIGHT], [None, None]),
        ([NIGHT], [None]),
        ([NIGHT, COLOUR, GREY], [None, "vis", "nir"]),
    ],
)
def test_a_band_is_given_only_on_evidence(images, bands):
    found = [
        cameras.Found(CameraConfig(driver="jetson", sensor=n), sample.Sample("a", 15, False, image))
        for n, image in enumerate(images)
    ]
    choices = choose_bands(found)
    assert [choice.band for choice in choices] == bands
    written = loads(configuration({"id": "a"}, choices, [], None)).get("cameras", {})
    assert {band: keys["sensor"] for band, keys in written.items()} == {
        band: number for number, band in enumerate(bands) if band
    }


def test_cameras_that_cannot_be_used_are_named(bus, file):
    bus.plug_in(f"{SOCKET}.1:1.0-video-index0", COLOUR).is_busy = True
    bus.plug_in(f"{SOCKET}.2:1.0-video-index0", GREY, fps=5)
    busy, slow = initialise(file, None, replace=False).problems
    assert "systemctl stop nightgate" in busy
    assert "fps = 5" in slow
    assert load_config(file).cameras.fitted == {}


@given(st.text(), st.from_regex(r"[ -~é\n]+", fullmatch=True))
def test_a_devices_name_never_becomes_a_setting(name, place):
    camera = Choice(CameraConfig(driver="picamera2", id=place), f"{name}\nloop = true", "nir", "so")
    port = ports.Port(place, f"{name}\n[mqtt]", ("lcus",))
    assert loads(configuration({"id": "a"}, [camera], [port], None)) == {
        "terminal": {"id": "a"},
        "cameras": {"nir": {"driver": "picamera2", "id": place}},
    }


def test_a_file_is_replaced_only_when_told_and_nothing_is_lost(bus, file):
    file.parent.mkdir()
    file.write_text(old := '\ufeff[terminal]\nid = "north"\nstate = "data"\n[mqtt]\nhots = 1\n')
    with pytest.raises(InputError, match="exists already"):
        initialise(file, None, replace=False)
    with pytest.raises(InputError, match="No camera could be set up"):
        initialise(file, None, replace=True)
    assert [path.read_text() for path in file.parent.iterdir()] == [old]
    bus.plug_in(f"{SOCKET}:1.0-video-index0", COLOUR)
    first, second = (initialise(file, None, replace=True).old_copy for _ in range(2))
    assert (first.read_text(), first.stat().st_mode & 0o77) == (old, 0)
    assert second != first
    terminal = loads(file.read_text())["terminal"]
    assert terminal == {"id": "north", "state": "data"}


def test_the_command_refuses_a_place_that_is_no_file(tmp_path):
    (tmp_path / "file").touch()
    for place, cause in ((tmp_path, "is not a file"), (tmp_path / "file/a.toml", "Cannot write")):
        assert cause in run(BIN / "nightgate", "init", "--config", place, status=2).stderr


def test_the_manuals_examples_load(tmp_path):
    examples = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/cameras.md").read_text())
    assert examples
    for example in examples:
        (tmp_path / "a.toml").write_text(example)
        assert load_config(tmp_path / "a.toml").cameras.nir
