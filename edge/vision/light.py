"""How a whole frame is lit, and whether it has colour."""

from __future__ import annotations

import cv2
import numpy as np

from edge.values import Image

DARK_LEVEL = 40
# A lamp or a lit window in a corner does not make it day.
DAY_SHARE = 0.2
# Outdoors the illuminator lights the person and nothing behind them.
ILLUMINATED_SHARE = 0.05
# In grey levels. Compression leaves about 1 in a grey picture; the dullest real face has over 4.
MIN_CHROMA = 2.0


def as_grey(image: Image) -> Image:
    """Three equal channels. A colour sensor without its filter tints NIR purple."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def is_day(visible: Image) -> bool:
    return _lit_share(visible) >= DAY_SHARE


def is_illuminated(nir: Image) -> bool:
    return _lit_share(nir) >= ILLUMINATED_SHARE


def has_colour(image: Image) -> bool:
    sample = image[::4, ::4].astype(np.int16)
    return bool(np.abs(sample[..., 2] - sample[..., 0]).mean() >= MIN_CHROMA)


def _lit_share(image: Image) -> float:
    return float((image[::8, ::8, 1] > DARK_LEVEL).mean())
