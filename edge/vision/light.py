"""How a whole frame is lit, and whether it has colour."""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Image, Reason

DARK_LEVEL = 40
# A lamp or a lit window in a corner does not make it day.
DAY_SHARE = 0.2
# Outdoors the illuminator lights the person and nothing behind them. A window is less.
ILLUMINATED_SHARE = 0.15
BURNT_LEVEL, BURNT_SHARE = 250, 0.3
# In grey levels. Compression leaves about 1 in a grey picture; the dullest real face has over 4.
MIN_CHROMA = 2.0
MIN_HUE_SPREAD = 4.0


def as_grey(image: Image) -> Image:
    """Three equal channels. A colour sensor without its filter tints NIR purple."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def is_day(visible: Image) -> bool:
    return _lit_share(visible) >= DAY_SHARE


def exposure_flaw(nir: Image) -> Reason | None:
    """Set if a person's face could be missing from this frame for want, or excess, of light."""
    if (nir[::8, ::8, 1] > BURNT_LEVEL).mean() >= BURNT_SHARE:
        return Reason.TOO_BRIGHT
    return None if _lit_share(nir) >= ILLUMINATED_SHARE else Reason.NIR_DARK


def is_colourful(image: Image) -> bool:
    """Whether it has more hues than the one tint that a colour sensor gives to NIR."""
    pixels = image[::8, ::8].reshape(-1, 3).astype(np.float32)
    return bool(np.linalg.eigvalsh(np.cov(pixels.T, bias=True))[1] >= MIN_HUE_SPREAD**2)


def has_colour(image: Image) -> bool:
    sample = image[::4, ::4].astype(np.int16)
    return bool(np.abs(sample[..., 2] - sample[..., 0]).mean() >= MIN_CHROMA)


def _lit_share(image: Image) -> float:
    return float((image[::8, ::8, 1] > DARK_LEVEL).mean())
