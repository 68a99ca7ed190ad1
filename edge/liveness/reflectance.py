"""The reflectance gate's features (Tan, Li, Liu and Jiang, ECCV 2010).

A recaptured picture has been through two cameras, and loses fine detail that a face keeps.
"""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Floats, Image

INNER_SIGMA, OUTER_SIGMA = 0.5, 1.0


def difference_of_gaussians(grey: Image) -> Floats:
    picture = grey.astype(np.float32)
    inner, outer = (cv2.GaussianBlur(picture, (7, 7), s) for s in (INNER_SIGMA, OUTER_SIGMA))
    return np.asarray(inner - outer, np.float32)


def dog_spectrum(grey: Image) -> Floats:
    """The centred log spectrum of the DoG. Its mean is taken out, and with it the exposure."""
    waves = cv2.dft(difference_of_gaussians(grey), flags=cv2.DFT_COMPLEX_OUTPUT)
    spectrum = np.fft.fftshift(np.log1p(np.hypot(waves[..., 0], waves[..., 1])))
    return np.asarray(spectrum - spectrum.mean(), np.float32)
