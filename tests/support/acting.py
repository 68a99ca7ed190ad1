"""Simulated visits of the two public-domain portraits, for tests that need no research data."""

from functools import cache

import cv2
import numpy as np

from edge.demo.visits import Script, act_out
from edge.simulate.camera import add_noise

WALL = np.full((480, 640, 3), (120, 130, 140), np.uint8)


@cache
def _first_moment(detector, portrait, dark, medium):
    return next(act_out(Script("", portrait, dark, medium, False), detector))


def scene(pipeline, portrait, medium=None, dark=False):
    """One picture for each band."""
    return dict(_first_moment(pipeline.detector, portrait, dark, medium))


def only(band, moment):
    return {band: moment[band]}


def moved(image, x=0, y=0, zoom=1.0):
    matrix = cv2.getRotationMatrix2D((320, 200), 0, zoom) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(image, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)


def filmed(moment, frames=12, seed=0):
    """No two frames alike, as from a real sensor."""
    rng = np.random.default_rng(seed)
    return [{b: add_noise(image, 1, rng) for b, image in moment.items()} for _ in range(frames)]


def nobody(like, frames=20):
    return [dict.fromkeys(like, WALL)] * frames


def save(moments, folder):
    """Writes `BAND/N.png`, and returns the options that name those folders."""
    for number, moment in enumerate(moments):
        for band, image in moment.items():
            (folder / band).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / band / f"{number}.png"), image)
    return [word for band in moments[0] for word in (f"--{band}", folder / band)]
