"""CSI cameras: a stand-in for picamera2, and real GStreamer with a test source for Argus."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from edge.capture import v4l2

STAND_INS = Path(__file__).with_name("stand_ins")

# Takes the place of stdbuf. It prints what nvarguscamerasrc prints, and swaps NVIDIA's elements
# for a test source, whose pattern stands in for exposure. There is no sensor 2.
_LAUNCHER = """#!/bin/sh
echo "$6" > {folder}/pipeline; echo $$ > {folder}/pid
echo "GST_ARGUS: Running with following settings:"; echo "   Output Stream W = 1280 H = 720 "
pipeline=$(echo "$6" | sed -e 's/(memory:NVMM)//; s/nvvidconv/videoconvert/' \\
  -e 's/nvarguscamerasrc \\(name=[a-z]*\\) sensor-id=[01] [^!]*/videotestsrc is-live=true \\1 /')
property=$(echo $8 | sed s/exposurecompensation/pattern/)
exec {real} "$1" "$2" "$3" "$4" "$5" "$pipeline" "$7" "$property"
"""


class Pi:
    def __init__(self, folder, monkeypatch):
        self.folder, self._cameras = folder / "pi", []
        self.folder.mkdir()
        (self.folder / "cameras.json").write_text("[]")
        (self.folder / "imx219_noir.json").write_text('{"name": "noir"}')
        monkeypatch.setenv("STAND_IN_PI", str(self.folder))
        monkeypatch.setenv("PYTHONPATH", str(STAND_INS), prepend=os.pathsep)

    def connect(self, port, image, model="imx219"):
        place = f"/base/axi/pcie@120000/rp1/i2c@{port}/{model}@10"
        self._cameras.append({"Id": place, "Model": model, "name": port})
        np.save(self.folder / f"{port}.npy", image)
        (self.folder / "cameras.json").write_text(json.dumps(self._cameras))

    def state(self, port):
        """Its configuration, controls, tuning and process."""
        return json.loads((self.folder / f"{port}.json").read_text())


def fit_jetson(folder, monkeypatch):
    """Sensors 0 and 1 show colour bars. Returns the folder that holds `pipeline` and `pid`."""
    if not list(Path("/usr/lib").glob("*/gstreamer-1.0/libgstvideotestsrc.so")):
        pytest.skip("needs gstreamer1.0-plugins-base")
    (folder := folder / "jetson").mkdir()
    script = _LAUNCHER.format(folder=folder, real=shutil.which("stdbuf"))
    (folder / "stdbuf").write_text(script)
    (folder / "stdbuf").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return folder


def name_node(name, number=0):
    (node := v4l2.SYSFS / f"video{number}").mkdir(exist_ok=True)
    (node / "name").write_text(f"{name}\n")


def is_running(pid):
    """An orphan that has ended may stay listed, where nothing collects it."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
