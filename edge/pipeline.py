"""The one place where the stages are chained. The daemon, `inspect` and enrolment all call it."""

from __future__ import annotations

import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import cv2

from edge.bundle.loader import Bundle
from edge.config import Config
from edge.liveness import bands
from edge.liveness.cues import ABSTAIN, Cue, fuse
from edge.liveness.judge import Judge
from edge.matching.crowd import crowd_bases
from edge.matching.embed import Embedder, Probe
from edge.matching.gallery import Gallery
from edge.matching.space import Space
from edge.values import Band, Enrolled, Image, Mode, Observation, Pair, Reason, Template
from edge.vision.detect import Detector
from edge.vision.light import as_grey, exposure_flaw, has_colour
from edge.vision.portrait import portrait_crop
from edge.vision.sighting import Sighting, View, sight


@dataclass(frozen=True)
class Site:
    """What one terminal knows: its people, and the liveness of each commissioned mode."""

    gallery: Gallery
    judges: Mapping[Mode, Judge] = field(default_factory=dict)
    calibration_is_outdated: bool = False


@dataclass(frozen=True)
class Examined:
    """A pair, through every stage but the search."""

    seen: Observation
    probe: Probe | None = None
    """Set if the face is to be searched for."""


class Pipeline:
    def __init__(self, config: Config) -> None:
        # On pictures this small, OpenCV's thread pool costs more than it saves.
        cv2.setNumThreads(1)
        bundle = self.bundle = Bundle.of(config)
        self.detector = Detector(bundle.load("detector"))
        self.embedder = Embedder(bundle.load("recogniser"), bundle.load("hallucination"))
        self.space = Space.of(bundle)
        self.judge = Judge(bundle)
        self._same_across_bands = bundle.manifest.thresholds.same_face
        by_day, by_night = (self.space.tails[pair].base for pair in ("vis-vis", "nir-nir"))
        # At night the embedding may be a hallucinated one, whose scores lie between the two.
        self.same_face: dict[Mode, float] = {
            "both": by_day,
            "vis": by_day,
            "nir": (by_day + by_night) / 2,
        }
        """The least similarity between the embeddings of two observations of one face."""
        self.false_accept_rate = config.access.false_accept_rate

    def gallery(self, enrolled: Sequence[Enrolled], space: Space | None = None) -> Gallery:
        """`space` is a site's calibrated one."""
        return Gallery(enrolled, self.at_the_door(enrolled, space), self.false_accept_rate)

    def at_the_door(self, enrolled: Sequence[Enrolled], space: Space | None) -> Space:
        return (space or self.space).raised_to(crowd_bases(self.space, enrolled))

    def observe(self, pair: Pair, site: Site, thorough: bool = False) -> Observation:
        """Stops at the first refusal, unless `thorough`. The reason is the same either way."""
        examined = self.examine(pair, site.judges, thorough)
        seen, probe = examined.seen, examined.probe
        if probe is None:
            return seen
        started_s = time.perf_counter()
        match = site.gallery.identify(probe)
        if seen.live:
            seen = replace(seen, reason=match.reason, embedding=site.gallery.signature(probe))
        person = match.best if match.reason is Reason.MATCH else None
        took_s = {**seen.took_s, "match": time.perf_counter() - started_s}
        return replace(
            seen, person=person, similarity=match.similarity, margin=match.margin, took_s=took_s
        )

    def examine(self, pair: Pair, judges: Mapping[Mode, Judge], thorough: bool) -> Examined:
        started_s = time.perf_counter()
        sighting = sight(pair, self.detector)
        flaw = _lens_fault(pair, sighting) or sighting.flaw
        seen = Observation(flaw or Reason.UNSURE, sighting.mode, sighting.place)
        digests, sighted_s = frozenset(map(digest, sighting.views)), time.perf_counter()
        seen = replace(seen, digests=digests, took_s={"detect": sighted_s - started_s})
        if not sighting.views or (flaw and not thorough):
            return Examined(seen)
        probe = self.probe(sighting.views)
        verdict = fuse(
            chain(
                light_cues(pair, sighting),
                learned_cues(sighting.views, judges.get(sighting.mode, self.judge)),
                self.identity_cues(probe),
            )
        )
        took_s = {**seen.took_s, "liveness": time.perf_counter() - sighted_s}
        seen = replace(seen, liveness=verdict.score or 0.0, took_s=took_s)
        if not flaw:
            seen = replace(seen, reason=verdict.reason, live=verdict.live)
        if seen.live:
            seen = replace(seen, crops={view.band: view.tight for view in sighting.views})
        return Examined(seen, probe if seen.live or thorough else None)

    def probe(self, views: Sequence[View]) -> Probe:
        return self.embedder.probe({view.band: view.tight for view in views})

    def identity_cues(self, probe: Probe) -> Iterator[Cue]:
        if "vis" in probe and "nir" in probe:
            yield bands.same_face(self.space.is_one_face(probe, self._same_across_bands))

    def template(self, photo: Image, label: str, band: Band | None = None) -> Template:
        """A photo with no colour is taken as NIR, which has the stricter threshold at night."""
        crop = portrait_crop(photo, self.detector, label)
        band = band or ("vis" if has_colour(crop) else "nir")
        crop = as_grey(crop) if band == "nir" else crop
        return Template(band, self.embedder.steady(crop, band), crop)


def digest(view: View) -> int:
    return zlib.crc32(view.tight.tobytes())


def light_cues(pair: Pair, sighting: Sighting) -> Iterator[Cue]:
    """The checks that need no model."""
    views = {view.band: view for view in sighting.views}
    if sighting.mode == "both":
        yield bands.face_in_both("vis" in views, "nir" in views, exposure_flaw(pair.images["nir"]))
    if "nir" in views and pair.unlit is not None:
        unlit = replace(views["nir"], image=as_grey(pair.unlit))
        yield bands.flash(views["nir"].wide(bands.FLASH_CROP), unlit.wide(bands.FLASH_CROP))


def learned_cues(views: Sequence[View], judge: Judge) -> Iterator[Cue]:
    for view in views:
        yield judge.gate(view.tight, has_colour(view.tight))
    yield from vit_cues(views, judge)


def vit_cues(views: Sequence[View], judge: Judge) -> Iterator[Cue]:
    for view in views:
        yield judge.vit(view.wide(judge.crop_size), view.band)
    for view in views:
        yield judge.vit(view.far(judge.crop_size), view.band, far=True)


def _lens_fault(pair: Pair, sighting: Sighting) -> Reason | None:
    gone_dark = sighting.mode == "nir" and "vis" in pair.images
    cue = bands.colour_lens(pair.images["nir"], pair.unlit) if gone_dark else ABSTAIN
    return cue.reason if cue.required else None
