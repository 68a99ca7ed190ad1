"""What a second camera and a pulsed illuminator add. Checked on simulated frames only."""

from __future__ import annotations

import cv2
import numpy as np

from edge.liveness.cues import ABSTAIN, LIVE, Cue
from edge.values import Floats, Image, Reason

FLASH_CROP = 56
# Parts of a wide crop of that size: the face, and what lies beside the head at eye level.
_FACE = np.s_[22:38, 21:35]
_SIDES = (np.s_[18:30, 8:13], np.s_[18:30, 43:48])
# In grey levels. Outside these, the ratio of two frames is noise or clipping.
USABLE_LEVELS = (10, 250)
# The lamp's light over the ambient light. Under the first it has no effect; from the second on,
# the effect is large enough to read a shape from.
NO_GAIN, CLEAR_GAIN = 0.04, 0.2
FLAT_WITHIN = 0.08
BEHIND_BELOW = 0.6

DAYLIGHT_UNLIT = 90
DAYLIGHT_CORNERS = 170


def face_in_both(in_visible: bool, in_nir: bool, nir_flaw: Reason | None) -> Cue:
    """A screen gives off no infrared, so it shows no face there."""
    if in_visible and in_nir:
        return LIVE
    if not in_visible:
        return Cue(None, Reason.ONE_BAND_ONLY)
    return Cue(None, nir_flaw) if nir_flaw else Cue(False, Reason.SCREEN)


def same_face(is_one_face: bool) -> Cue:
    return LIVE if is_one_face else Cue(False, Reason.BANDS_DIFFER)


def flash(lit: Image, unlit: Image) -> Cue:
    """Illuminator on minus off, from wide crops of `FLASH_CROP` pixels.

    Divided by the unlit frame, the surface's own shade cancels, and what is left falls with
    distance from the lamp. On a print, the printed background is as near as the printed face.
    """
    face, *sides = (_gain(lit[part], unlit[part]) for part in (_FACE, *_SIDES))
    if face is None:
        return ABSTAIN
    middle = float(np.median(face))
    if np.abs(face).mean() < NO_GAIN:
        return Cue(False, Reason.FLAT)
    beside = [side / middle for side in sides if side is not None and middle >= CLEAR_GAIN]
    if len(beside) < len(sides):
        return ABSTAIN
    if max(np.abs(part - 1).mean() for part in (face / middle, *beside)) < FLAT_WITHIN:
        return Cue(False, Reason.FLAT)
    return LIVE if all(np.median(side) < BEHIND_BELOW for side in beside) else ABSTAIN


def colour_lens(nir: Image, unlit: Image | None) -> Cue:
    """Asked when the visible frame is dark. Daylight in NIR then means a covered lens."""
    if unlit is not None:
        daylight = np.median(unlit[::8, ::8]) >= DAYLIGHT_UNLIT
    else:
        # A lamp beside the lens cannot make all four corners brighter than the middle.
        ninths = cv2.resize(nir[::8, ::8, 1], (3, 3), interpolation=cv2.INTER_AREA)
        daylight = ninths[::2, ::2].min() > max(DAYLIGHT_CORNERS, ninths[1, 1])
    return Cue(None, Reason.LENS_COVERED) if daylight else ABSTAIN


def _gain(lit: Image, unlit: Image) -> Floats | None:
    on, off = (cv2.blur(part[..., 1].astype(np.float32), (3, 3)) for part in (lit, unlit))
    usable = (off >= USABLE_LEVELS[0]) & (on <= USABLE_LEVELS[1])
    return (on[usable] - off[usable]) / off[usable] if usable.mean() >= 0.5 else None
