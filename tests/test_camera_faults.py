"""Cameras that fail and come back, on stand-ins. A row is a failure that others have reported."""

import threading
from contextlib import closing, contextmanager

import cv2
import pytest
from support.acting import filmed, scene
from support.csi import Pi, fit_jetson, is_running, name_node
from support.peers import OFF, ON, wait_until
from support.pins import fit_chips
from support.site import grants, reasons
from support.views import COLOUR, GREY, NIGHT, PURPLE
from support.watching import usb, watching
from support.webcam import AUTO, AUTO_EXPOSURE, Bus

from edge.capture import health, picamera, sample, uvc_exposure, v4l2
from edge.capture.checkup import check_camera
from edge.capture.illuminator import switch_off
from edge.config.cameras import CamerasConfig
from edge.daemon import worker
from edge.daemon.cameras import keeper as camera_keeper
from edge.daemon.cameras.rig import Cameras
from edge.daemon.run import watch
from edge.daemon.terminal import Terminal
from edge.errors import CameraError
from edge.operations.arming import arm_by_force
from edge.simulate.people import COLLINS
from edge.values import Box


@pytest.fixture
def bus(tmp_path, monkeypatch):
    """With shorter waits. scripts/camera-trials.py times the real ones."""
    for module in (camera_keeper, worker):
        monkeypatch.setattr(module, "RETRY_S", 0.1)
    for name in ("FROZEN_S", "DARK_S", "SWAPPED_S"):
        monkeypatch.setattr(health, name, 0.4)
    monkeypatch.setattr(sample, "FILM_S", 0.6)
    with closing(Bus(tmp_path, monkeypatch)) as bus:
        yield bus


@pytest.fixture
def vis(bus):
    return bus.plug_in("port1", COLOUR)


@pytest.fixture
def nir(bus):
    return bus.plug_in("port2", GREY)


@pytest.fixture
def ada(site, board, vis, nir):
    """What the two cameras would see of an enrolled person, at an armed terminal."""
    for band, webcam in (("vis", vis), ("nir", nir)):
        site.configure(f'[cameras.{band}]\ndriver = "v4l2"\npath = "{webcam.path}"')
    site.enrol("Ada", COLLINS)
    arm_by_force(site.config)
    moments = filmed(scene(site.pipeline, COLLINS), 7)
    return {band: [moment[band] for moment in moments] for band in ("vis", "nir")}


@contextmanager
def gate(site):
    """Yields a function that runs the terminal until a condition holds."""
    with (
        Terminal(site.config, site.pipeline, lambda _: None, False).running() as terminal,
        closing(Cameras(site.config.cameras, terminal, patient=True)) as cameras,
    ):
        steps = watch(terminal, cameras)
        yield lambda condition: wait_until(lambda: [next(steps)] and condition())


def told(site, kind, reason):
    return lambda: reason in reasons(site.events(), kind)


def test_row_8_a_strobing_emitter_admits_a_user_at_night(site, board, vis, nir, ada):
    vis.show(NIGHT)
    nir.show(*(image for lit in ada["nir"] for image in (lit, NIGHT // 2)))
    with gate(site) as run_until:
        run_until(lambda: ON in board.commands)
    assert grants(site.events()) == ["Ada"]
    assert not [reason for reason in reasons(site.events(), "fault") if "cam" in reason]


def test_row_9_dark_nir_is_a_fault_and_never_colour_alone(site, board, vis, nir, ada):
    vis.show(*ada["vis"])
    nir.show(NIGHT)
    with gate(site) as run_until:
        run_until(told(site, "fault", "nir_dark"))
        run_until(lambda: nir.opened > 1)
        assert (board.commands, grants(site.events())) == ([OFF], [])
        nir.show(*ada["nir"])
        run_until(lambda: ON in board.commands)
    assert "nir_dark" in reasons(site.events(), "recovery")


def test_row_10_swapped_twins_are_found_and_none_of_their_frames_is_used(vis, nir):
    vis.show(PURPLE)
    nir.show(COLOUR)
    with watching(vis=usb(vis), nir=usb(nir)) as watcher:
        assert watcher.until_fault("cameras_swapped") == []
        assert watcher.until(lambda: min(vis.opened, nir.opened) > 1) == []
        vis.show(COLOUR)
        nir.show(PURPLE)
        watcher.until_well()
    assert watcher.reported == ["cameras_swapped"]


def test_row_10_a_stable_path_is_followed_and_a_swap_while_running_is_found(bus, vis, nir):
    (by_path := bus.folder / "platform-xhci-hcd.0-usb-0:1:1.2-video-index0").symlink_to(nir.path)
    bus.webcams[str(by_path)] = nir
    with watching(vis=usb(vis), nir={"driver": "v4l2", "path": by_path}) as watcher:
        watcher.until_well()
        nir.unplug()
        watcher.until_fault("camera_nir")
        vis.show(GREY)
        nir.show(COLOUR)
        nir.path = bus.folder / "video6"
        nir.plug_in()
        by_path.unlink()
        by_path.symlink_to(nir.path)
        assert watcher.until_fault("cameras_swapped") == []
        assert "camera_nir" not in watcher.faults


def test_row_11_a_camera_that_hangs_in_mid_pulse_is_reopened_and_the_door_locks(
    site, board, vis, nir, ada
):
    vis.show(*ada["vis"])
    nir.show(*ada["nir"])
    with gate(site) as run_until:
        run_until(lambda: ON in board.commands)
        nir.blocks = {"grab"}
        run_until(told(site, "fault", "camera_nir_hung"))
        assert board.commands == [OFF, ON, OFF]
        nir.unblock()
        run_until(told(site, "recovery", "camera_nir_hung"))
        assert nir.opened > 1


def test_row_11_a_reader_that_stays_stuck_needs_a_restart_and_an_unplugged_camera_none(
    nir, monkeypatch
):
    for name in ("STUCK_S", "ARGUS_STUCK_S"):
        monkeypatch.setattr(camera_keeper, name, 1.0)
    with watching(nir=usb(nir)) as watcher:
        watcher.until_well()
        nir.blocks = {"grab"}
        watcher.until(lambda: watcher.cameras.needs_restart)
        assert nir.opened == 1
        nir.unplug()
        nir.unblock()
        watcher.until(lambda: not watcher.cameras.needs_restart)
        assert watcher.faults


def test_a_jetson_camera_that_stays_down_needs_a_restart_if_it_is_fitted(bus, monkeypatch):
    fit_jetson(bus.folder, monkeypatch)
    monkeypatch.setattr(v4l2, "SYSFS", bus.folder)
    with watching(nir={"driver": "jetson", "sensor": 2}) as watcher:
        watcher.until_fault("camera_nir")
        monkeypatch.setattr(camera_keeper, "ARGUS_STUCK_S", 0)
        assert not watcher.cameras.needs_restart
        for number in range(3):
            name_node("vi-output, imx219 9-0010", number)
        assert watcher.cameras.needs_restart
        monkeypatch.setattr(camera_keeper, "ARGUS_STUCK_S", 300)
        assert not watcher.cameras.needs_restart


def test_row_11_a_pi_camera_that_hangs_gets_a_new_process(bus, tmp_path, monkeypatch):
    monkeypatch.setattr(picamera, "STALL_S", 0.5)
    (pi := Pi(tmp_path, monkeypatch)).connect("80000", GREY)
    with watching(nir={"driver": "picamera2", "id": "80000"}) as watcher:
        watcher.until_well()
        first = pi.state("80000")["pid"]
        (pi.folder / "80000.loose").touch()
        watcher.until_fault("camera_nir_hung")
        (pi.folder / "80000.loose").unlink()
        watcher.until_well()
        assert not is_running(first)


def test_a_camera_that_never_opens_leaves_few_threads_behind(nir, monkeypatch):
    for name in ("START_S", "GRACE_S", "CHECK_EVERY_S", "CLOSE_S", "RETRY_S"):
        monkeypatch.setattr(camera_keeper, name, 0.01)
    nir.blocks = {"open"}

    def readers():
        return sum(thread.name == f"read {nir.path}" for thread in threading.enumerate())

    with watching(nir=usb(nir)) as watcher:
        watcher.until(lambda: readers() >= camera_keeper.MAX_STUCK_THREADS)
        watcher.cameras.next_pair(0.2)
        assert (readers(), watcher.reported[0]) == (8, "camera_nir_hung")


@pytest.mark.parametrize("call", ["release", "grab"])
def test_row_12_shutdown_ends_while_a_camera_blocks_and_the_light_goes_off(
    vis, nir, call, tmp_path, monkeypatch
):
    (pins,) = fit_chips(monkeypatch, tmp_path, "pinctrl-rp1")
    with watching(vis=usb(vis), nir=usb(nir), illuminator={"line": 17}) as watcher:
        watcher.until_well()
        wait_until(lambda: pins.levels.get(17) == [0, 1])
        vis.blocks, nir.blocks = {call}, {call}
    wait_until(lambda: pins.levels[17] == [0, 1, 0])
    assert all(thread.daemon for thread in threading.enumerate() if "read " in thread.name)
    assert watcher.reported == []


@pytest.mark.parametrize(("how", "status"), [("terminate", 0), ("kill", -9)])
def test_row_12_the_daemon_and_its_cameras_process_end_with_the_cable_out(
    site, monkeypatch, how, status
):
    (pi := Pi(site.folder, monkeypatch)).connect("80000", GREY)
    site.configure('[cameras.nir]\ndriver = "picamera2"\nid = "80000"')
    with site.process("run") as daemon:
        assert any("is watching" in line for line in daemon.stderr)
        wait_until((pi.folder / "80000.json").exists)
        (pi.folder / "80000.loose").touch()
        getattr(daemon, how)()
        assert daemon.wait(20) == status
    wait_until(lambda: not is_running(pi.state("80000")["pid"]))


def test_row_13_a_frozen_picture_is_no_evidence_and_is_a_fault(site, board, vis, nir, ada):
    vis.show(*ada["vis"])
    nir.show(ada["nir"][0])
    nir.is_frozen = True
    with gate(site) as run_until:
        run_until(told(site, "fault", "camera_nir_frozen"))
        run_until(lambda: nir.opened > 2)
        assert (board.commands, grants(site.events())) == ([OFF], [])
        assert reasons(site.events(), "fault").count("camera_nir_frozen") == 1
        nir.show(*ada["nir"])
        nir.is_frozen = False
        run_until(lambda: ON in board.commands)


def test_a_service_starts_without_a_camera_and_takes_it_up_when_it_comes(vis, nir):
    nir.unplug()
    with watching(vis=usb(vis), nir=usb(nir, rotate=90)) as watcher:
        assert watcher.until_fault("camera_nir") == []
        assert "absent or not allowed" in watcher.faults["camera_nir"]
        nir.size = (340, 340)
        nir.plug_in()
        watcher.until(lambda: "does not offer" in watcher.faults["camera_nir"])
        assert watcher.cameras.frame_rates["nir"] == 0
        nir.size = (640, 480)
        assert watcher.until_well().images["nir"].shape == (640, 480, 3)
        watcher.until(lambda: all(0 < fps <= 31 for fps in watcher.cameras.frame_rates.values()))
        nir.unplug()
        watcher.until_fault("camera_nir")
    watcher.cameras.end_faults()
    assert watcher.faults == {}


def test_an_impatient_caller_is_refused_and_holds_no_camera(vis, nir):
    nir.images = iter(())
    with (
        pytest.raises(CameraError, match="USB bus may need"),
        watching(patient=False, vis=usb(vis), nir=usb(nir)),
    ):
        pass
    wait_until(lambda: all(f"read {vis.path}" != thread.name for thread in threading.enumerate()))


def test_a_recording_may_be_still_dark_and_in_either_band(bus):
    for name, image in (("grey", GREY), ("colour", COLOUR), ("night", NIGHT)):
        cv2.imwrite(str(bus.folder / f"{name}.bmp"), image)
    grey, *others = (
        {"driver": "recording", "path": bus.folder / f"{name}.bmp", "loop": True}
        for name in ("grey", "colour", "night")
    )
    for other in others:
        with watching(vis=grey, nir=other) as watcher:
            watcher.face = Box(-0.2, -0.2, 0.4, 0.4)
            first = watcher.until_well().time_s
            wait_until(lambda: watcher.until_well().time_s > first + 1)  # noqa: B023
        assert watcher.reported == []


@pytest.mark.parametrize("chosen", [4, 150])
def test_a_dark_face_is_brightened_and_the_camera_gets_its_exposure_back(vis, chosen, monkeypatch):
    monkeypatch.setattr(uvc_exposure, "MATCH_S", 30)
    vis.chosen = chosen
    backlit = COLOUR.copy()
    backlit[140:340, 220:420] = 40
    vis.show(backlit)
    with watching(vis=usb(vis)) as watcher:
        watcher.face = Box(-0.2, -0.2, 0.4, 0.4)
        face = wait_until(lambda: (n := watcher.until_well().images["vis"][240, 320, 0]) > 55 and n)
        assert face < 120
        watcher.face = None
        watcher.until(lambda: vis.controls[AUTO_EXPOSURE] == AUTO)


def test_a_light_that_cannot_be_switched_is_a_fault_but_daylight_still_serves(
    nir, tmp_path, monkeypatch
):
    (pins,) = fit_chips(monkeypatch, tmp_path, "pinctrl-rp1")
    pins.error = PermissionError(13, "Permission denied")
    sections = {"nir": usb(nir), "illuminator": {"line": 17, "active_low": True}}
    with pytest.raises(CameraError, match="'gpio' group"), watching(patient=False, **sections):
        pass
    with watching(**sections) as watcher:
        watcher.until_fault("illuminator")
        wait_until(watcher.step)
        pins.error = None
        watcher.until_well()
        assert pins.levels[17] == [1, 0]


def test_the_light_is_switched_off_after_a_crash(nir, tmp_path, monkeypatch):
    (pins,) = fit_chips(monkeypatch, tmp_path, "pinctrl-rp1")
    switch_off(CamerasConfig.model_validate({"nir": usb(nir)}))
    assert pins.levels == {}
    switch_off(CamerasConfig.model_validate({"nir": usb(nir), "illuminator": {"line": 17}}))
    assert set(pins.levels[17]) == {0}


@pytest.mark.parametrize(
    ("band", "images", "warning"),
    [
        ("vis", [COLOUR], ""),
        ("vis", [GREY], "The picture is grey"),
        ("nir", [PURPLE, NIGHT], ""),
        ("nir", [COLOUR], "The picture has colour"),
        ("nir", [NIGHT], "The picture is dark"),
    ],
)
def test_a_checkup_says_what_the_picture_shows(nir, band, images, warning):
    nir.show(*images)
    checkup = check_camera(CamerasConfig.model_validate({band: usb(nir)}), band)
    of_picture = [text.split(".")[0] for text in checkup.warnings if "picture" in text]
    assert ("".join(of_picture), checkup.problems) == (warning, ())
    assert "640x480, " in checkup.summary


def test_a_checkup_names_a_frozen_and_a_missing_camera(nir):
    cameras, nir.is_frozen = CamerasConfig.model_validate({"nir": usb(nir)}), True
    assert "repeats one picture" in check_camera(cameras, "nir").problems[0]
    nir.unplug()
    assert "absent" in check_camera(cameras, "nir").problems[0]
