"""The drivers against stand-ins for OpenCV's capture and for picamera2. No real camera is used."""

import concurrent.futures
import sys
import time
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from support.acting import WALL
from support.webcam import plug_in_webcam

from edge.capture.camera import open_camera
from edge.config.cameras import CameraConfig
from edge.errors import CameraError


def v4l2(path, **settings):
    return open_camera(CameraConfig(driver="v4l2", path=path, **settings))


def test_an_absent_camera_and_a_file_that_is_none_are_named(tmp_path):
    with pytest.raises(CameraError, match="video9 is absent"):
        v4l2(tmp_path / "video9")
    (tmp_path / "video9").touch()
    with pytest.raises(CameraError, match="Cannot open camera"):
        v4l2(tmp_path / "video9")


def test_v4l2_gives_stamped_frames_until_the_camera_fails(tmp_path, monkeypatch):
    camera, before = v4l2(plug_in_webcam(tmp_path, monkeypatch, [WALL])), time.monotonic()
    frame = camera.read()
    assert frame.image is WALL
    assert before <= frame.time_s <= time.monotonic()
    with pytest.raises(CameraError, match="gives no frames"):
        camera.read()


def test_a_mode_that_the_driver_quietly_replaced_is_refused(tmp_path, monkeypatch):
    with pytest.raises(CameraError, match="does not offer 1280x720"):
        v4l2(plug_in_webcam(tmp_path, monkeypatch, []), width=1280, height=720)


@pytest.fixture
def picamera2(monkeypatch):
    driver = MagicMock()
    driver.global_camera_info.return_value = [
        {"Id": "/base/i2c@88000/imx708@1a", "Model": "imx708"},
        {"Id": "/base/i2c@80000/imx708@1a", "Model": "imx708_noir"},
    ]
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=driver))
    return driver


def test_picamera2_is_found_by_port_and_stamped_by_its_sensor(picamera2):
    request = picamera2.return_value.capture_request.return_value
    request.make_array.return_value = WALL
    taken_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - 50 * 10**9
    request.get_metadata.return_value = {"SensorTimestamp": taken_ns}
    camera = open_camera(CameraConfig(driver="picamera2", id="i2c@80000"))
    assert camera.identity == "imx708_noir 640x480"
    assert time.monotonic() - camera.read().time_s == pytest.approx(50, abs=5)
    picamera2.assert_called_once_with(1)
    request.release.assert_called_once()


def test_picamera2_faults_name_their_fix(picamera2):
    with pytest.raises(CameraError, match="2 cameras have 'imx708'"):
        open_camera(CameraConfig(driver="picamera2", id="imx708"))
    picamera2.return_value.capture_request.side_effect = concurrent.futures.TimeoutError
    with pytest.raises(CameraError, match="Reseat its cable"):
        open_camera(CameraConfig(driver="picamera2", id="88000")).read()
