"""The one face that may decide, as each band sees it (safety rules 2 and 5)."""

from __future__ import annotations

from dataclasses import dataclass, field

from edge.values import Band, Box, Image, Mode, Pair, Reason
from edge.vision import quality
from edge.vision.align import tight_crop, wide_crop
from edge.vision.detect import Detector, Face
from edge.vision.light import as_grey, is_day, is_illuminated
from edge.vision.track import place_of, same_place_in_both_bands


@dataclass(frozen=True)
class View:
    band: Band
    place: Box
    tight: Image = field(repr=False)
    wide: Image = field(repr=False)
    flaw: Reason | None


@dataclass(frozen=True)
class Sighting:
    mode: Mode
    views: tuple[View, ...]
    problem: Reason | None
    """Set if the face cannot go on to be judged."""


def mode_of(pair: Pair) -> Mode:
    if "nir" not in pair.images:
        return "vis"
    return "both" if "vis" in pair.images and is_day(pair.images["vis"]) else "nir"


def sight(pair: Pair, detector: Detector) -> Sighting:
    mode = mode_of(pair)
    if mode == "both":
        return _sight_in_both(pair.images["vis"], as_grey(pair.images["nir"]), detector)
    image = as_grey(pair.images["nir"]) if mode == "nir" else pair.images["vis"]
    view = _nearest(mode, image, detector.find(image))
    return Sighting(mode, (view,), view.flaw) if view else Sighting(mode, (), Reason.NO_FACE)


def _sight_in_both(visible: Image, nir: Image, detector: Detector) -> Sighting:
    nir_faces = detector.find(nir)
    in_visible = _nearest("vis", visible, detector.find(visible))
    in_nir = _nearest("nir", nir, nir_faces)
    if in_visible is None:
        if in_nir is None:
            return Sighting("both", (), Reason.NO_FACE)
        return Sighting("both", (in_nir,), in_nir.flaw or Reason.ONE_BAND_ONLY)
    there = [same_place_in_both_bands(in_visible.place, place_of(f.box, nir)) for f in nir_faces]
    if in_nir and there[0]:
        return Sighting("both", (in_visible, in_nir), in_visible.flaw or in_nir.flaw)
    # A screen emits no infrared, so it shows no face there.
    missing = Reason.SCREEN if is_illuminated(nir) else Reason.NIR_DARK
    return Sighting(
        "both", (in_visible,), in_visible.flaw or (Reason.CROWDED if any(there) else missing)
    )


def _nearest(band: Band, image: Image, faces: list[Face]) -> View | None:
    if not faces:
        return None
    face = faces[0]
    tight = tight_crop(image, face.landmarks)
    flaw: Reason | None
    if not quality.is_near(face, image):
        flaw = Reason.TOO_FAR
    elif quality.has_rival(faces):
        flaw = Reason.CROWDED
    else:
        flaw = quality.flaw(face, image, tight)
    return View(band, place_of(face.box, image), tight, wide_crop(image, face.landmarks), flaw)
