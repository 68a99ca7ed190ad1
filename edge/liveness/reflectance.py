"""The reflectance gate's features (Tan, Li, Liu and Jiang, ECCV 2010).

A picture is albedo times illumination. A recaptured one is flat and has been through two cameras,
so both parts lose detail that a face keeps.
"""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from edge.bundle.manifest import ReflectanceFeatures
from edge.values import Floats, Image

INNER_SIGMA, OUTER_SIGMA = 0.5, 1.0
LTV_FIDELITY = 0.5
LTV_STEPS = 40
# Their product is 1/8, the most at which the primal-dual method converges.
_PRIMAL_STEP, _DUAL_STEP = 0.05, 2.5
# High frequencies lie past this share of the way from the spectrum's centre to its edge.
HIGH_FROM = 1 / 3


def difference_of_gaussians(grey: Image) -> Floats:
    picture = grey.astype(np.float32)
    inner, outer = (cv2.GaussianBlur(picture, (7, 7), s) for s in (INNER_SIGMA, OUTER_SIGMA))
    return inner - outer


def log_spectrum(picture: Floats) -> Floats:
    """Centred. Its mean is taken out, and with it the exposure."""
    waves = cv2.dft(picture.astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)
    spectrum = np.fft.fftshift(np.log1p(cv2.magnitude(*cv2.split(waves))))
    return np.asarray(spectrum - spectrum.mean())


def high_frequencies(grey: Image) -> Floats:
    rows, columns = (np.abs(np.fft.fftshift(np.fft.fftfreq(n))) * 2 for n in grey.shape)
    return np.asarray(log_spectrum(grey) * (np.hypot(rows[:, None], columns) > HIGH_FROM))


def ltv(grey: Image) -> tuple[Floats, Floats]:
    """Log illumination and log albedo, by logarithmic total variation.

    The illumination u minimises TV(u) + 0.5 |log I - u|, found by Chambolle and Pock's method.
    """
    target = np.log1p(grey.astype(np.float32))
    light, ahead = target, target
    across, down = np.zeros_like(target), np.zeros_like(target)
    for _ in range(LTV_STEPS):
        across[:, :-1] += _DUAL_STEP * (ahead[:, 1:] - ahead[:, :-1])
        down[:-1] += _DUAL_STEP * (ahead[1:] - ahead[:-1])
        length = np.maximum(cv2.magnitude(across, down), 1)
        across /= length
        down /= length
        divergence = across + down
        divergence[:, 1:] -= across[:, :-1]
        divergence[1:] -= down[:-1]
        moved = light + _PRIMAL_STEP * divergence
        pull = _PRIMAL_STEP * LTV_FIDELITY
        updated = moved - (moved - target).clip(-pull, pull)
        light, ahead = updated, 2 * updated - light
    return light, target - light


def _evened(detail: Floats) -> Floats:
    """At one contrast. Without that, a linear model learns the light of its training sessions."""
    return np.asarray(detail / (detail.std() + 1e-3))


def _dog_beside_its_spectrum(grey: Image) -> Floats:
    detail = difference_of_gaussians(grey)
    return np.hstack([_evened(detail), log_spectrum(detail)])


def _ltv_spectra(grey: Image) -> list[Floats]:
    # Scaled to about grey levels, where the spectrum's log(1 + x) acts as a log.
    return [log_spectrum(100 * part) for part in ltv(grey)]


FEATURES: dict[ReflectanceFeatures, Callable[[Image], Floats]] = {
    "dog": lambda grey: _evened(difference_of_gaussians(grey)),
    "dog-spectrum": lambda grey: log_spectrum(difference_of_gaussians(grey)),
    "dog-both": _dog_beside_its_spectrum,
    "high-frequencies": high_frequencies,
    "ltv-illumination": lambda grey: _ltv_spectra(grey)[0],
    "ltv-albedo": lambda grey: _ltv_spectra(grey)[1],
    "ltv-both": lambda grey: np.hstack(_ltv_spectra(grey)),
}
