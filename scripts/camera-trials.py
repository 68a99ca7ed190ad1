"""The figures in docs/cameras.md. The cameras are the tests' stand-ins, with the real waits.

Usage: python scripts/camera-trials.py [DATA]. It takes about three minutes.
"""

import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import pytest
from support.csi import Pi, fit_jetson
from support.views import COLOUR, GREY, NIGHT, purple
from support.watching import usb, watching
from support.webcam import Bus

from edge.capture.colour import CLEAR_COLOUR, colour
from edge.capture.health import Darkness, Freeze, Swap
from edge.capture.photos import list_photos, read_photo
from edge.daemon.cameras.picture_watch import LOOK_EVERY_S
from edge.simulate.camera import add_noise
from edge.values import Box, Frame, Pair

# How long each fault lasts after it is reported, so that the return falls all over the retries.
LASTS_S = (0.0, 0.3, 0.6, 1.2, 2.5)


def usb_trials(folder, patch):
    bus = Bus(folder, patch)
    vis, nir = bus.plug_in("vis", COLOUR), bus.plug_in("nir", GREY)

    def setting(**values):
        return lambda: vars(nir).update(values)

    def swap(first, second):
        return vis.show(first), nir.show(second)

    def replug_swapped():
        nir.unplug()
        time.sleep(0.2)
        swap(GREY, COLOUR)
        nir.plug_in()

    cameras = {"vis": usb(vis), "nir": usb(nir)}
    return cameras, [
        ("USB, unplugged", "camera_nir", nir.unplug, nir.plug_in),
        ("USB, silent", "camera_nir_hung", setting(is_silent=True), setting(is_silent=False)),
        ("USB, a read blocks", "camera_nir_hung", setting(blocks={"grab"}), nir.unblock),
        ("USB, frozen", "camera_nir_frozen", setting(is_frozen=True), setting(is_frozen=False)),
        ("USB, NIR dark", "nir_dark", lambda: nir.show(NIGHT), lambda: nir.show(GREY)),
        ("USB, swapped", "cameras_swapped", replug_swapped, lambda: swap(COLOUR, GREY)),
    ]


def pi_trials(folder, patch):
    (pi := Pi(folder, patch)).connect("80000", GREY)
    loose = pi.folder / "80000.loose"
    trial = ("picamera2, cable loose", "camera_nir_hung", loose.touch, loose.unlink)
    return {"nir": {"driver": "picamera2", "id": "80000"}}, [trial]


def jetson_trials(folder, patch):
    pid = fit_jetson(folder, patch) / "pid"

    def stop():
        os.kill(int(pid.read_text()), signal.SIGSTOP)

    trial = ("GStreamer, stopped", "camera_vis_hung", stop, lambda: None)
    return {"vis": {"driver": "jetson", "sensor": 0, "height": 360}}, [trial]


def timed(action, *words):
    started_s = time.monotonic()
    action(*words)
    return time.monotonic() - started_s


def one_outage(watcher, reason, fail, mend, lasts_s):
    watcher.until_well()
    fail()
    reported_s, mend_at_s = timed(watcher.until_fault, reason), time.monotonic() + lasts_s
    watcher.until(lambda: time.monotonic() >= mend_at_s)
    mend()
    return reported_s, timed(watcher.until_well)


def recovery():
    print(f"| The slowest of {len(LASTS_S)} | Reported after, s | Back after, s |\n|---|---|---|")
    for fit in (usb_trials, pi_trials, jetson_trials):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            cameras, trials = fit(folder, stack.enter_context(pytest.MonkeyPatch.context()))
            watcher = stack.enter_context(watching(**cameras))
            watcher.face = Box(-0.15, -0.15, 0.3, 0.3)
            for name, *trial in trials:
                reported, back = np.max([one_outage(watcher, *trial, s) for s in LASTS_S], axis=0)
                print(f"| {name} | {reported:.1f} | {back:.1f} |", flush=True)


def cost(seconds=20, fps=15):
    """The checks alone, at their dearest: two cameras that have not yet been told apart."""
    images = [add_noise(GREY, 1, np.random.default_rng(seed)) for seed in range(10)]
    freezes, checks = [Freeze("vis"), Freeze("nir")], (Darkness(), Swap())
    started_s = time.process_time()
    for number in range(seconds * fps):
        image, now_s = images[number % len(images)], number / fps
        for freeze in freezes:
            freeze.is_repeat(Frame(image, now_s))
        if number % round(fps * LOOK_EVERY_S) == 0:
            checks[0].see(pair := Pair({"vis": image, "nir": image}, now_s), None)
            checks[1].see(pair)
    print(f"\nThe checks take {(time.process_time() - started_s) / seconds:.2%} of a core.\n")


def colours(data):
    def photos(pattern):
        return (read_photo(path) for each in data.glob(pattern) for path in list_photos(each))

    rng = np.random.default_rng(0)
    tinted = (
        add_noise(purple(image, *rng.uniform((1, 1, 0), (1.6, 1.6, 0.25))), 4, rng)
        for image in photos("nir-faces/*/")
    )
    for name, images in (
        ("Real webcam frames", photos("liveness/webcam-*/live")),
        ("Real NIR frames", photos("nir-faces/*/")),
        ("The same with simulated purple casts", tinted),
    ):
        values = np.array([colour(image) for image in images])
        print(
            f"{name}: {(values >= CLEAR_COLOUR).sum()}/{len(values)} have colour "
            f"({values.min():.1f} to {values.max():.1f})"
        )


if __name__ == "__main__":
    cost()
    if sys.argv[1:]:
        colours(Path(sys.argv[1]))
    recovery()
