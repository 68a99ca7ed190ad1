"""Faults that only the pictures show: a frozen camera, dark NIR, and two cameras swapped."""

from __future__ import annotations

import zlib
from collections import deque

from edge.capture.colour import CLEAR_COLOUR, CLIPPED, cells, colour, lit_share
from edge.errors import CameraError
from edge.values import Box, Frame, Image, Pair
from edge.vision.light import DARK_LEVEL, ILLUMINATED_SHARE, is_day

FROZEN_S = 2.0
# A stuck driver can hand back all its buffers in turn.
REMEMBERED_FRAMES = 8
# As a share of the frame.
MIN_MIDTONES = 0.02

DARK_S = 2.0
# A face at the edge of the terminal's range fills twice this.
DARK_SHARE = 0.005
# In frame heights: about a metre away, where any illuminator reaches.
NEAR_FACE = 0.2
BACKDROP_S = 10.0
MAX_OUTAGE_S = 60.0
DARK_FOR_GOOD_S = 24 * 3600.0

SWAPPED_S = 1.0
SWAP_FORGOTTEN_S = 600.0
COLOUR_LEAD = 2.0


class CameraFrozen(CameraError):
    """The camera gives the same pictures again and again."""


class Freeze:
    """A working sensor's noise makes every frame new, however still the scene."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._seen: deque[int] = deque(maxlen=REMEMBERED_FRAMES)
        self._since_s: float | None = None

    def is_repeat(self, frame: Frame) -> bool:
        """Raises `CameraFrozen` once nothing new has come for `FROZEN_S`."""
        digest = zlib.crc32(frame.image[::16].tobytes())
        if digest not in self._seen:
            self._seen.append(digest)
            self._since_s = None
            return False
        if _is_blank(frame.image):
            return False
        if self._since_s is None:
            self._since_s = frame.time_s
        if frame.time_s - self._since_s >= FROZEN_S:
            raise CameraFrozen(
                f"Camera {self._source} repeats one picture. If opening it again does not help, "
                "cut its power for a moment."
            )
        return True


def _is_blank(image: Image) -> bool:
    """Black or burnt out. Such frames repeat on a sound camera, and hold no face."""
    levels = cells(image)
    midtones = (levels.max(axis=1) > DARK_LEVEL) & (levels.min(axis=1) < CLIPPED)
    return bool(midtones.mean() < MIN_MIDTONES)


class Darkness:
    """An empty gate at night is dark in NIR too, so darkness is a fault only with a witness."""

    def __init__(self) -> None:
        self.is_fault = False
        self._dark_since_s: float | None = None
        self._unseen_face_since_s: float | None = None
        self._backdrop: tuple[float, float] | None = None
        """From when to when the empty scene was lit."""
        self._was_day = False

    def see(self, pair: Pair, face: Box | None) -> None:
        share, now_s = lit_share(pair.images["nir"]), pair.time_s
        if share >= DARK_SHARE:
            self.is_fault, self._dark_since_s, self._unseen_face_since_s = False, None, None
            self._note_backdrop(pair, share >= ILLUMINATED_SHARE and not face)
            return
        if self._dark_since_s is None:
            self._dark_since_s = now_s
        if not face or face.size < NEAR_FACE:
            self._unseen_face_since_s = None
        elif self._unseen_face_since_s is None:
            self._unseen_face_since_s = now_s
        unseen_s = 0.0 if self._unseen_face_since_s is None else now_s - self._unseen_face_since_s
        dark_s = now_s - self._dark_since_s
        went_out = dark_s >= DARK_S and self._backdrop_went_out(pair, self._dark_since_s)
        self.is_fault |= went_out or unseen_s >= DARK_S or dark_s >= DARK_FOR_GOOD_S

    def _note_backdrop(self, pair: Pair, is_lit: bool) -> None:
        """Dusk, and a person who walks off, pass through levels that end the backdrop first."""
        from_s, to_s = self._backdrop or (pair.time_s, pair.time_s)
        from_s = from_s if pair.time_s - to_s < DARK_S else pair.time_s
        self._backdrop = (from_s, pair.time_s) if is_lit else None
        self._was_day = _is_day(pair)

    def _backdrop_went_out(self, pair: Pair, at_s: float) -> bool:
        """Asked once. If the colour camera went dark too, it was the porch light."""
        backdrop, self._backdrop = self._backdrop, None
        if backdrop is None or (self._was_day and not _is_day(pair)):
            return False
        from_s, to_s = backdrop
        return to_s - from_s >= BACKDROP_S and at_s - to_s <= MAX_OUTAGE_S


def _is_day(pair: Pair) -> bool:
    return "vis" in pair.images and is_day(pair.images["vis"])


class Swap:
    """Colour in the NIR camera and none in the colour one. Make a new one after any unplugging."""

    def __init__(self) -> None:
        self.is_fault = False
        self._is_settled = False
        self._suspected: tuple[float, float] | None = None
        """From when to when."""

    @property
    def is_suspected(self) -> bool:
        return self._suspected is not None

    def see(self, pair: Pair) -> None:
        # Once they are seen to be right, a colour camera that turns grey at night proves nothing.
        if self._is_settled:
            return
        now_s, visible = pair.time_s, pair.images["vis"]
        in_vis, in_nir = colour(visible), colour(pair.images["nir"])
        self._is_settled = has_the_colour(in_vis, in_nir)
        from_s, to_s = self._suspected or (now_s, now_s)
        if has_the_colour(in_nir, in_vis) and is_day(visible):
            self._suspected, self.is_fault = (from_s, now_s), now_s - from_s >= SWAPPED_S
        elif self._is_settled or not self.is_fault or now_s - to_s >= SWAP_FORGOTTEN_S:
            self._suspected, self.is_fault = None, False


def has_the_colour(this: float, other: float) -> bool:
    """Whether, of two views of one scene with these `colour`s, this is the colour camera's."""
    return this >= max(CLEAR_COLOUR, COLOUR_LEAD * other)
