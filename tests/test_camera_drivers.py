"""Each driver against a stand-in for its library, or real GStreamer. No real camera is used."""

import itertools
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from support.csi import Pi, fit_jetson, is_running, name_node
from support.peers import wait_until
from support.views import COLOUR, GREY, NIGHT
from support.webcam import AUTO, AUTO_EXPOSURE, EXPOSURE, MANUAL, OWN_EXPOSURE, Bus, Webcam

from edge.capture import child, jetson, picamera, uvc_exposure, v4l2
from edge.capture.camera import open_camera, upright
from edge.capture.hang import CameraHung
from edge.config import load_config
from edge.config.cameras import CameraConfig
from edge.errors import CameraError
from edge.values import Frame


def opened(driver, **settings):
    return closing(open_camera(CameraConfig(driver=driver, **settings)))


@pytest.fixture
def webcam(tmp_path, monkeypatch):
    return Bus(tmp_path, monkeypatch).plug_in("video0", COLOUR)


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    (folder := tmp_path / "sysfs").mkdir()
    monkeypatch.setattr(v4l2, "SYSFS", folder)


@pytest.fixture
def pi(tmp_path, monkeypatch):
    pi = Pi(tmp_path, monkeypatch)
    pi.connect("80000", GREY)
    pi.connect("88000", COLOUR)
    return pi


@pytest.mark.parametrize(
    ("rotate", "mirror", "expected"),
    [
        (0, False, [[1, 2, 3], [4, 5, 6]]),
        (0, True, [[3, 2, 1], [6, 5, 4]]),
        (90, False, [[4, 1], [5, 2], [6, 3]]),
        (90, True, [[1, 4], [2, 5], [3, 6]]),
        (180, False, [[6, 5, 4], [3, 2, 1]]),
        (270, False, [[3, 6], [2, 5], [1, 4]]),
    ],
)
def test_a_frame_is_turned_clockwise_and_then_mirrored(rotate, mirror, expected):
    config = CameraConfig(driver="jetson", sensor=0, rotate=rotate, mirror=mirror)
    frame = upright(Frame(np.array([[1, 2, 3], [4, 5, 6]], np.uint8), 7.0), config)
    assert (frame.image.tolist(), frame.time_s) == (expected, 7.0)


def test_an_absent_camera_and_a_file_that_is_none_are_named(tmp_path):
    with pytest.raises(CameraError, match="video9 is absent"):
        opened("v4l2", path=tmp_path / "video9")
    (tmp_path / "video9").touch()
    with pytest.raises(CameraError, match="Cannot open camera"):
        opened("v4l2", path=tmp_path / "video9")


def test_v4l2_frames_carry_the_drivers_stamp_and_old_ones_are_dropped(webcam):
    def after_a_stall():
        for webcam.lag_s in (0.1, 60, 60, 11, 5, 2):
            yield GREY
        webcam.lag_s = 0
        yield from itertools.repeat(COLOUR)

    webcam.images = after_a_stall()
    with opened("v4l2", path=webcam.path) as camera:
        assert camera.read().time_s <= time.monotonic() - 0.1
        assert np.array_equal(camera.read().image[1:], COLOUR[1:])


def test_v4l2_frames_on_another_clock_are_stamped_as_they_come(webcam):
    webcam.lag_s, before = -1e9, time.monotonic()
    with opened("v4l2", path=webcam.path) as camera:
        assert before <= camera.read().time_s <= time.monotonic()


@pytest.mark.parametrize(
    ("loosen", "refusal"),
    [(Webcam.unplug, "is absent"), (lambda _: name_node(""), "came loose")],
)
def test_a_camera_that_comes_loose_as_it_opens_gets_no_identity(webcam, sysfs, loosen, refusal):
    name_node("HD Webcam")
    with opened("v4l2", path=webcam.path) as camera:
        assert camera.identity == "HD Webcam 640x480"
    webcam.pass_through = lambda call: call == "open" and loosen(webcam)
    with pytest.raises(CameraError, match=refusal):
        opened("v4l2", path=webcam.path)


def test_v4l2_skips_torn_frames_and_reshapes_a_bgr_cameras_long_row(webcam):
    row = COLOUR.reshape(1, -1)
    webcam.images = iter([b"", b"\xff\xd8 torn", row[:, :-9], row])
    with opened("v4l2", path=webcam.path) as camera:
        assert np.array_equal(camera.read().image[1:], COLOUR[1:])


def test_v4l2_tells_a_silent_camera_from_one_that_is_gone(webcam, monkeypatch):
    monkeypatch.setattr(v4l2, "FIRST_FRAME_S", 0.1)
    with opened("v4l2", path=webcam.path) as camera:
        webcam.is_silent = True
        with pytest.raises(CameraHung):
            camera.read()
        webcam.unplug()
        with pytest.raises(CameraError, match="gives no frames"):
            camera.read()


@pytest.mark.parametrize(
    ("asked", "fps", "refusal"),
    [
        ({"width": 1280, "height": 720}, 30, "does not offer 1280x720"),
        ({"format": "GREY"}, 30, "does not offer 640x480 GREY"),
        ({"fps": 15.0}, 30, "at 15 frames a second, but at 30"),
        ({}, 5, "but at 5"),
    ],
)
def test_row_8_a_mode_that_the_driver_quietly_replaced_is_refused(webcam, asked, fps, refusal):
    webcam.fps = fps
    with pytest.raises(CameraError, match=refusal):
        opened("v4l2", path=webcam.path, **asked)


@pytest.mark.parametrize(
    ("asked", "fps"), [({}, 30), *(({"fps": 30.0}, fps) for fps in (29.97, -1, math.inf, math.nan))]
)
def test_a_rate_that_is_near_enough_or_untold_is_accepted(webcam, asked, fps):
    webcam.fps = fps
    with opened("v4l2", path=webcam.path, **asked) as camera:
        assert camera.read().image.shape == COLOUR.shape


def test_v4l2_exposure_is_taken_over_within_the_frame_time_and_always_given_back(webcam):
    webcam.controls[AUTO_EXPOSURE] = MANUAL
    with opened("v4l2", path=webcam.path, fps=30.0) as camera:
        assert webcam.controls[AUTO_EXPOSURE] == AUTO
        for stops, mode, exposure in [(-1, MANUAL, 75), (2, MANUAL, 333), (0, AUTO, OWN_EXPOSURE)]:
            camera.expose(stops)
            assert webcam.controls == {AUTO_EXPOSURE: mode, EXPOSURE: exposure}
        camera.expose(-2)
    assert webcam.controls == {AUTO_EXPOSURE: AUTO, EXPOSURE: OWN_EXPOSURE}


@pytest.mark.parametrize(
    ("chosen", "level", "stops", "unlit"),
    [(4, 45, 1.5, []), (20, 45, 1.5, []), (10, 215, -1.5, [NIGHT // 4]), (600, 215, -1.5, [])],
)
def test_v4l2_exposure_starts_from_the_picture_and_not_from_a_stale_reading(
    webcam, monkeypatch, chosen, level, stops, unlit
):
    monkeypatch.setattr(uvc_exposure, "MATCH_S", 30)
    webcam.chosen = chosen
    webcam.show(np.full_like(GREY, level), *unlit)
    with opened("v4l2", path=webcam.path) as camera:
        camera.expose(stops)
        seen = max(camera.read().image.mean() for _ in range(2))
        assert seen == pytest.approx(level * 2 ** (stops / 2.2), rel=0.1)


def test_v4l2_exposure_that_cannot_be_matched_is_given_back_and_left(webcam, monkeypatch):
    monkeypatch.setattr(uvc_exposure, "MATCH_S", 0.3)
    # As with a camera that adds gain when it is on automatic.
    webcam.chosen = 9000
    with opened("v4l2", path=webcam.path) as camera:
        camera.expose(1)
        assert webcam.controls[AUTO_EXPOSURE] == AUTO
        webcam.chosen = webcam.controls[EXPOSURE]
        camera.expose(2)
        assert webcam.controls[AUTO_EXPOSURE] == AUTO


def test_an_operators_fixed_exposure_stays_if_metering_is_off(webcam):
    webcam.controls[AUTO_EXPOSURE] = MANUAL
    with opened("v4l2", path=webcam.path, meter_face=False):
        assert webcam.controls[AUTO_EXPOSURE] == MANUAL


def test_two_pi_cameras_are_found_by_port_and_keep_their_own_tuning(pi):
    before = time.monotonic()
    with (
        opened("picamera2", id="i2c@80000", tuning="imx219_noir.json") as nir,
        opened("picamera2", id="i2c@88000") as vis,
    ):
        assert (nir.identity, vis.identity) == ("imx219 640x480 imx219_noir.json", "imx219 640x480")
        assert [pi.state(port)["tuning"] for port in ("80000", "88000")] == [{"name": "noir"}, {}]
        assert pi.state("80000")["sensor"] == {"output_size": [1640, 1232], "bit_depth": 10}
        assert np.array_equal(nir.read().image[1:], GREY[1:])
        frames = [vis.read() for _ in range(8)]
        assert np.array_equal(frames[-1].image[1:], COLOUR[1:])
        assert before < frames[0].time_s < frames[-1].time_s <= time.monotonic()
        vis.expose(-1.5)
        wait_until(lambda: vis.read() and pi.state("88000")["controls"]["ExposureValue"] == -1.5)
    assert not any(is_running(pi.state(port)["pid"]) for port in ("80000", "88000"))


@pytest.mark.parametrize(
    ("settings", "refusal"),
    [
        ({"id": "imx219"}, "2 cameras have 'imx219'"),
        ({"id": "88000", "tuning": "imx999.json"}, "Cannot read the tuning file imx999.json"),
        ({"id": "88000", "width": 641}, "it chose 640x480"),
        ({"id": "88000", "width": 2000, "fps": 30.0}, "no mode of 2000x480 at 30"),
        ({"id": "80000"}, "Device or resource busy. Stop any program"),
    ],
)
def test_pi_camera_faults_name_their_cause(pi, settings, refusal):
    (pi.folder / "80000.busy").touch()
    with pytest.raises(CameraError, match=refusal):
        opened("picamera2", **settings)


def test_a_pi_camera_is_focused_finds_our_tuning_and_lists_its_modes_once(pi, tmp_path):
    pi.connect("70000", GREY, "imx708")
    (folder := tmp_path / "north gate").mkdir()
    (folder / "imx219_noir.json").write_text('{"name": "ours"}')
    (folder / "a.toml").write_text(
        '[cameras.nir]\ndriver = "picamera2"\nid = "70000"\ntuning = "imx219_noir.json"\n'
        "focus_m = 0.5"
    )
    config, listed = load_config(folder / "a.toml").cameras.nir, pi.folder / "70000.listed"
    assert CameraConfig.model_validate(config.model_dump(exclude_unset=True)) == config
    for is_first in (True, False):
        with closing(open_camera(config)) as camera:
            assert camera.identity == "imx708 640x480 imx219_noir.json"
        state = pi.state("70000")
        assert (state["tuning"], listed.exists()) == ({"name": "ours"}, is_first)
        assert state["sensor"] == {"output_size": [1640, 1232], "bit_depth": 10}
        assert state["controls"].items() >= {"AfMode": 0, "LensPosition": 2.0}.items()
        listed.unlink(missing_ok=True)


def test_a_cameras_process_takes_no_code_from_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    (tmp_path / "picamera2.py").write_text(
        "import os, sys; raise ValueError(sys.flags.no_user_site, os.environ['XDG_DATA_HOME'])"
    )
    with pytest.raises(CameraError, match="1, '/nonexistent'"):
        picamera.connected()


def test_at_exit_a_cameras_process_is_given_time_to_let_go(tmp_path):
    script = "trap 'sleep 0.3; touch $0; exit' INT; echo > /dev/fd/$1; while sleep 0.1; do :; done"
    program = (
        "import sys; from edge.capture.child import Child; "
        "Child('a', lambda pipe: ['sh', '-c', *sys.argv[1:], str(pipe)]).read(1, 20)"
    )
    subprocess.run([sys.executable, "-c", program, script, tmp_path / "done"], check=True)
    assert (tmp_path / "done").exists()


def test_a_missing_picamera2_names_its_package(tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(CameraError, match=r"dtype size changed.*apt install python3-picamera2"):
        picamera.connected()


def read_until_it_fails(camera):
    while True:
        camera.read()


def test_rows_11_and_12_a_pi_camera_that_hangs_is_named_and_killed(pi, monkeypatch):
    monkeypatch.setattr(child, "STOP_S", 0.3)
    with opened("picamera2", id="88000") as camera:
        camera.read()
        monkeypatch.setattr(picamera, "STALL_S", 0.3)
        (pi.folder / "88000.loose").touch()
        # Stopped, it is as deaf to a request to end as a process that is stuck in libcamera.
        os.kill(pid := pi.state("88000")["pid"], signal.SIGSTOP)
        with pytest.raises(CameraHung, match="Reseat its cable"):
            read_until_it_fails(camera)
    wait_until(lambda: not is_running(pid))


def test_jetson_frames_come_whole_and_in_bgr_through_real_gstreamer(tmp_path, monkeypatch, sysfs):
    for number, name in ((2, "vi-output, imx219 9-0010"), (10, "vi-output, imx477 10-001a")):
        name_node(name, number)
    folder = fit_jetson(tmp_path, monkeypatch)
    with opened("jetson", sensor=1, width=642, height=362, fps=29.97, sensor_mode=4) as camera:
        assert camera.identity == "imx477 sensor 1 642x362 mode 4"
        for _ in range(3):
            image = camera.read().image
            # The second and last of the seven bars: yellow, and blue.
            assert image.shape == (362, 642, 3)
            assert (image[200, [140, 600]] > 128).tolist() == [[0, 1, 1], [1, 0, 0]]
        assert "sensor-id=1 sensor-mode=4 !" in (folder / "pipeline").read_text()
        # Argus takes 2 stops at most, and the test source's pattern 2 is black.
        camera.expose(3.0)
        wait_until(lambda: camera.read().image.max() < 20)
        os.kill(pid := int((folder / "pid").read_text()), signal.SIGSTOP)
        monkeypatch.setattr(jetson, "STALL_S", 0.3)
        monkeypatch.setattr(child, "STOP_S", 0.3)
        with pytest.raises(CameraHung):
            read_until_it_fails(camera)
    wait_until(lambda: not is_running(pid))


def test_jetson_faults_name_their_cause(tmp_path, monkeypatch):
    fit_jetson(tmp_path, monkeypatch)
    with pytest.raises(CameraError, match=r"no element .nvarguscamerasrc.*nvidia-l4t-gstreamer"):
        opened("jetson", sensor=2)
    with pytest.raises(CameraError, match=r"640x480 would distort faces\. Set height = 360"):
        opened("jetson", sensor=0)


def test_an_error_in_a_running_pipeline_is_passed_on(tmp_path, monkeypatch):
    fit_jetson(tmp_path, monkeypatch)
    whole = jetson.pipeline
    failing = "! identity error-after=3 ! queue"
    monkeypatch.setattr(
        jetson, "pipeline", lambda *given: whole(*given).replace("! queue", failing)
    )
    with pytest.raises(CameraError, match="Failed after iterations"):  # noqa: SIM117
        with opened("jetson", sensor=0, height=360) as camera:
            read_until_it_fails(camera)
