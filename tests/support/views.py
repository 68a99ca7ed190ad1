"""Simulated views of a gate, as each kind of sensor gives them."""

import cv2
import numpy as np

from edge.simulate.people import COLLINS
from edge.vision.light import as_grey

COLOUR = cv2.resize(cv2.imread(str(COLLINS)), (640, 480), interpolation=cv2.INTER_AREA)
GREY = as_grey(COLOUR)
NIGHT = np.random.default_rng(0).normal(10, 6, COLOUR.shape).clip(0, 255).astype(np.uint8)


def purple(grey, blue=1.3, red=1.4, shading=0.2):
    """From a colour sensor with no filter: tinted, clipped, and greener towards the corners."""
    down, across = np.ogrid[-1 : 1 : grey.shape[0] * 1j, -1 : 1 : grey.shape[1] * 1j]
    edge = ((down**2 + across**2) / 2)[..., None]
    gains = np.array([blue, 1, red]) * (1 - edge * np.array([0.7, 0, 1]) * shading)
    return (grey * gains).clip(0, 255).astype(np.uint8)


PURPLE = purple(GREY)
