"""The one face that may decide, as each band sees it (safety rules 2 and 5)."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from edge.values import Band, Box, Floats, Image, Mode, Pair, Reason
from edge.vision import quality
from edge.vision.align import far_crop, halved, tight_crop, wide_crop
from edge.vision.detect import Detector, Face, shrink
from edge.vision.light import as_grey, is_day
from edge.vision.track import place_of, same_place_in_both_bands

# In eye distances each way: the far crop's 5.4, and room to shake it.
SURROUNDINGS = 5.8


@dataclass(frozen=True)
class View:
    band: Band
    image: Image = field(repr=False)
    landmarks: Floats = field(repr=False)
    tight: Image = field(repr=False)
    _halves: dict[int, tuple[Image, Floats]] = field(default_factory=dict, init=False, repr=False)

    def wide(self, size: int) -> Image:
        return wide_crop(*self._halved(size), size)

    def far(self, size: int) -> Image:
        return far_crop(*self._halved(size), size)

    def _halved(self, size: int) -> tuple[Image, Floats]:
        if size not in self._halves:
            self._halves[size] = halved(self.image, self.landmarks, size)
        return self._halves[size]

    def cut_out(self, eye_distance: float) -> View:
        """Only the face and its surroundings, shrunk, for keeping."""
        # The face's height is the steadier measure when the head is turned.
        unit = float(max(np.ptp(self.landmarks, axis=0) * (1, 0.87)))
        centre = self.landmarks.mean(axis=0)
        left, top = np.maximum(centre - SURROUNDINGS * unit, 0).astype(int)
        right, bottom = (centre + SURROUNDINGS * unit).astype(int)
        scale = min(1.0, eye_distance / unit)
        region = shrink(self.image[top:bottom, left:right], scale).copy()
        return replace(self, image=region, landmarks=(self.landmarks - (left, top)) * scale)


@dataclass(frozen=True)
class Sighting:
    mode: Mode
    views: tuple[View, ...] = ()
    place: Box | None = None
    flaw: Reason | None = Reason.NO_FACE
    """Set if the face cannot be judged."""


def mode_of(pair: Pair) -> Mode:
    if "nir" not in pair.images:
        return "vis"
    return "both" if "vis" in pair.images and is_day(pair.images["vis"]) else "nir"


def sight(pair: Pair, detector: Detector) -> Sighting:
    mode = mode_of(pair)
    if mode == "both":
        return _sight_in_both(pair.images["vis"], as_grey(pair.images["nir"]), detector)
    image = as_grey(pair.images["nir"]) if mode == "nir" else pair.images["vis"]
    return _nearest(mode, mode, image, detector.find(image))


def _sight_in_both(visible: Image, nir: Image, detector: Detector) -> Sighting:
    nir_faces = detector.find(nir)
    in_visible = _nearest("both", "vis", visible, detector.find(visible))
    in_nir = _nearest("both", "nir", nir, nir_faces)
    if in_visible.place is None:
        return in_nir
    there = [same_place_in_both_bands(in_visible.place, place_of(f.box, nir)) for f in nir_faces]
    if not any(there):
        return in_visible
    if not there[0]:
        return replace(in_visible, flaw=in_visible.flaw or Reason.CROWDED)
    views = in_visible.views + in_nir.views
    return replace(in_visible, views=views, flaw=in_visible.flaw or in_nir.flaw)


def _nearest(mode: Mode, band: Band, image: Image, faces: list[Face]) -> Sighting:
    if not faces:
        return Sighting(mode)
    face = faces[0]
    view = View(band, image, face.landmarks, tight_crop(image, face.landmarks))
    flaw: Reason | None
    if not quality.is_near(face, image):
        flaw = Reason.TOO_FAR
    elif quality.has_rival(faces):
        flaw = Reason.CROWDED
    else:
        flaw = quality.flaw(face, image, view.tight)
    return Sighting(mode, (view,), place_of(face.box, image), flaw)
