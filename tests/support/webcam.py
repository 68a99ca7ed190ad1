"""A stand-in for OpenCV's V4L2 capture, after cap_v4l.cpp, and for the webcams behind it."""

import itertools
import threading
import time

import cv2
import numpy as np

WIDTH, HEIGHT, FOURCC = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FOURCC
AUTO_EXPOSURE, EXPOSURE = cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_EXPOSURE
AUTO, MANUAL, OWN_EXPOSURE = 3, 1, 150


class Webcam:
    """It offers one size and rate. Tests change its attributes while it runs."""

    def __init__(self, path, images, size=(640, 480), fps=30, formats=("YUYV", "MJPG")):
        self.path, self.images, self.size, self.fps = path, iter(images), size, fps
        self.formats = [cv2.VideoWriter.fourcc(*name) for name in formats]
        self.controls = {AUTO_EXPOSURE: AUTO, EXPOSURE: OWN_EXPOSURE}
        self.chosen, self.holder = OWN_EXPOSURE, None
        """The time that automatic exposure uses and never tells, and who holds the buffers."""
        self.is_frozen = self.is_silent = self.is_busy = False
        self.blocks, self.opened, self.lag_s = set(), 0, 0.0
        """`blocks` holds the calls that do not return: open, grab or release."""
        self._changed, self._noise = threading.Condition(), itertools.count()
        self.plug_in()

    def show(self, *images):
        self.images = itertools.cycle(images)

    def plug_in(self):
        self.holder = None
        self.path.touch()

    def unplug(self):
        self.path.unlink()

    def unblock(self):
        with self._changed:
            self.blocks = set()
            self._changed.notify_all()

    def pass_through(self, call):
        with self._changed:
            self._changed.wait_for(lambda: call not in self.blocks)

    def film(self):
        image = next(self.images, None)
        if not isinstance(image, np.ndarray) or self.is_frozen:
            return image
        if self.controls.get(AUTO_EXPOSURE) == MANUAL:
            gain = (self.controls[EXPOSURE] / self.chosen) ** (1 / 2.2)
            image = cv2.convertScaleAbs(image, alpha=gain)
        # As little noise as makes each frame a new one.
        image = image.copy()
        image.flat[0] = next(self._noise) % 256
        return image


class _Capture:
    def __init__(self, webcam):
        self._webcam, self._image, self._stamp_s = None, None, 0.0
        if webcam and webcam.formats and not (webcam.is_busy or webcam.holder):
            webcam.pass_through("open")
            webcam.opened, webcam.holder = webcam.opened + 1, self
            self._webcam, self._format = webcam, webcam.formats[0]

    def isOpened(self):
        return self._webcam is not None

    def get(self, key):
        webcam = self._webcam
        mode = {WIDTH: webcam.size[0], HEIGHT: webcam.size[1], FOURCC: self._format}
        timing = {cv2.CAP_PROP_FPS: webcam.fps, cv2.CAP_PROP_POS_MSEC: 1000 * self._stamp_s}
        return float({**mode, **timing, **webcam.controls}.get(key, -1))

    def set(self, key, value):
        """A mode that is not offered is replaced in silence. A control may be refused."""
        controls = self._webcam.controls
        if key == FOURCC and value in self._webcam.formats:
            self._format = value
        if key not in (AUTO_EXPOSURE, EXPOSURE):
            return True
        allowed = controls.get(AUTO_EXPOSURE) == MANUAL if key == EXPOSURE else value in (1, 3)
        if key in controls and allowed:
            controls[key] = round(value)
        return key in controls and allowed

    def grab(self):
        webcam = self._webcam
        webcam.pass_through("grab")
        if not webcam.path.exists() or webcam.holder is not self:
            return False
        if webcam.is_silent:
            time.sleep(0.6)
            return False
        time.sleep(1 / 30)
        self._image, self._stamp_s = webcam.film(), time.monotonic() - webcam.lag_s
        return self._image is not None

    def retrieve(self):
        if isinstance(self._image, bytes):
            image = cv2.imdecode(np.frombuffer(self._image, np.uint8), cv2.IMREAD_COLOR)
            return image is not None, image
        return True, self._image

    def release(self):
        if self._webcam:
            self._webcam.pass_through("release")
            if self._webcam.holder is self:
                self._webcam.holder = None
        self._webcam = None


class Bus:
    """The computer's USB sockets."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.webcams = folder, {}
        monkeypatch.setattr(cv2, "VideoCapture", lambda path, _: _Capture(self.webcams.get(path)))

    def plug_in(self, name, *images, **mode):
        webcam = Webcam(self.folder / name, itertools.cycle(images), **mode)
        self.webcams[str(webcam.path)] = webcam
        return webcam

    def close(self):
        for webcam in self.webcams.values():
            webcam.unblock()


def plug_in_webcam(folder, monkeypatch, images):
    """Returns the path of its device."""
    webcam = Bus(folder, monkeypatch).plug_in("video0")
    webcam.images = iter(images)
    return webcam.path
