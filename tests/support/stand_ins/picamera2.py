"""A stand-in for picamera2 0.3.38 on a Raspberry Pi 5, for the camera processes to import.

It keeps the library's traps: the tuning file is read once for the whole process, cameras are
opened by position, a small picture gets a cropped sensor mode, buffers run out, and both
capturing and stop() block for ever once a cable is out. `support.csi.Pi` drives it through files.
"""

import atexit
import json
import os
import threading
import time
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ["STAND_IN_PI"])
VARIABLE = "LIBCAMERA_RPI_TUNING_FILE"
IMX219_MODES = [
    {"size": (640, 480), "bit_depth": depth, "fps": 206.65, "crop_limits": (1000, 752, 1280, 960)}
    for depth in (8, 10)
] + [
    {"size": size, "bit_depth": depth, "fps": fps, "crop_limits": field}
    for size, fps, field in [
        ((1640, 1232), 41.85, (0, 0, 3280, 2464)),
        ((1920, 1080), 47.57, (680, 692, 1920, 1080)),
        ((3280, 2464), 21.19, (0, 0, 3280, 2464)),
    ]
    for depth in (8, 10)
]

_manager = {}


def _started_manager():
    if not _manager:
        tuning = (
            json.loads(Path(os.environ[VARIABLE]).read_text()) if VARIABLE in os.environ else {}
        )
        _manager.update(tuning=tuning, cameras=json.loads((FOLDER / "cameras.json").read_text()))
    return _manager


class Picamera2:
    @property
    def sensor_modes(self):
        """Slow on a real camera."""
        (FOLDER / f"{self._name}.listed").touch()
        return IMX219_MODES

    @staticmethod
    def global_camera_info():
        return sorted(_started_manager()["cameras"], key=lambda each: each["Id"], reverse=True)

    @staticmethod
    def load_tuning_file(name):
        if not (FOLDER / name).is_file():
            raise RuntimeError("Tuning file not found")
        return json.loads((FOLDER / name).read_text())

    def __init__(self, camera_num=0, tuning=None):
        os.environ.pop(VARIABLE, None)
        os.environ.update({VARIABLE: tuning} if tuning else {})
        self.camera_properties = self.global_camera_info()[camera_num]
        self.camera_controls = dict.fromkeys(["FrameRate", "ExposureValue"])
        if self.camera_properties["Model"] == "imx708":
            self.camera_controls |= dict.fromkeys(["AfMode", "LensPosition"])
        self._name, self.free_buffers, self._controls = self.camera_properties["name"], 6, {}
        if (FOLDER / f"{self._name}.busy").exists():
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        atexit.register(self.stop)

    def create_video_configuration(self, main, raw, sensor, controls):
        size = tuple(side - side % 2 for side in main["size"])
        return {"main": {**main, "size": size}, "sensor": sensor, "controls": controls}

    def configure(self, config):
        self._config = config
        self.set_controls(config["controls"])

    def camera_configuration(self):
        return self._config

    def set_controls(self, controls):
        if unknown := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        if not controls.items() <= self._controls.items():
            self._controls.update(controls)
            told = {**self._config, "controls": self._controls, "pid": os.getpid()}
            (FOLDER / f"{self._name}.new").write_text(json.dumps({**told, **_manager}))
            (FOLDER / f"{self._name}.new").replace(FOLDER / f"{self._name}.json")

    def start(self):
        self._image = np.load(FOLDER / f"{self._name}.npy")

    def capture_request(self):
        time.sleep(1 / self._controls["FrameRate"])
        self._block_if_loose()
        self.free_buffers -= 1
        self._image.flat[0] = (int(self._image.flat[0]) + 1) % 256
        return _Request(self, self._image.copy())

    def stop(self):
        self._block_if_loose()

    def _block_if_loose(self):
        if not self.free_buffers or (FOLDER / f"{self._name}.loose").exists():
            threading.Event().wait()


class _Request:
    def __init__(self, camera, image):
        self._camera, self._image, self._taken_ns = camera, image, time.monotonic_ns()

    def make_array(self, name):
        is_bgr = self._camera.camera_configuration()[name]["format"] == "RGB888"
        return self._image if is_bgr else self._image[..., ::-1].copy()

    def get_metadata(self):
        return {"SensorTimestamp": self._taken_ns}

    def release(self):
        self._camera.free_buffers += 1
