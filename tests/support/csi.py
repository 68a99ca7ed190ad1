"""CSI cameras: a stand-in for picamera2, and real GStreamer with a test source for Argus."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

STAND_INS = Path(__file__).with_name("stand_ins")

# It prints what nvarguscamerasrc prints, and runs the rest of the pipeline as it was given.
_LAUNCHER = """#!/bin/sh
echo "$@" > {folder}/pipeline; echo $$ > {folder}/pid
case "$*" in *sensor-id=[01]\\ *) ;; *)
  echo "Error generated. gstnvarguscamerasrc.cpp, execute:810 Invalid camera device specified"
  exit 0;;
esac
echo "GST_ARGUS: Running with following settings:"; echo "   Output Stream W = 1280 H = 720 "
set -f
exec {real} $(echo "$@" | sed -e 's/(memory:NVMM)//; s/nvvidconv/videoconvert/' \\
  -e 's/nvarguscamerasrc[^!]*/videotestsrc is-live=true /')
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
    real = shutil.which("gst-launch-1.0") or pytest.skip("needs gstreamer1.0-tools")
    (folder := folder / "jetson").mkdir()
    (folder / "gst-launch-1.0").write_text(_LAUNCHER.format(folder=folder, real=real))
    (folder / "gst-launch-1.0").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return folder


def is_running(pid):
    return Path(f"/proc/{pid}").exists()
