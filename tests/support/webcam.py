"""A stand-in for OpenCV's V4L2 capture: a webcam that offers 640 x 480 and nothing else."""

import time

import cv2

_MODE = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480}


class _Capture:
    def __init__(self, images):
        self._images, self._image = images, None
        self.get = _MODE.get

    def isOpened(self):
        return True

    def set(self, key, value):
        return _MODE.get(key) == value

    def grab(self):
        time.sleep(1 / 30)
        self._image = next(self._images, None)
        return self._image is not None

    def retrieve(self):
        return True, self._image

    def release(self):
        self._images = iter(())


def plug_in_webcam(folder, monkeypatch, images):
    """Returns the path of its device."""
    images = iter(images)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: _Capture(images))
    (folder / "video0").touch()
    return folder / "video0"
