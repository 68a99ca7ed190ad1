"""The one place where the stages are chained. The daemon, `inspect` and enrolment all call it."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

import cv2

from edge.bundle.loader import Bundle
from edge.config import Config
from edge.liveness import bands
from edge.liveness.cues import ABSTAIN, Cue, fuse
from edge.liveness.judge import Judge
from edge.matching.embed import Embedder, Probe
from edge.matching.gallery import Gallery
from edge.matching.thresholds import band_pair, similarity_at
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


class Pipeline:
    def __init__(self, config: Config) -> None:
        # On pictures this small, OpenCV's thread pool costs more than it saves.
        cv2.setNumThreads(1)
        bundle = self.bundle = Bundle(config.models.folder, config.models.bundle)
        self.detector = Detector(bundle.load("detector"))
        self.embedder = Embedder(
            bundle.load("recogniser"), bundle.load("hallucination"), bundle.load("low_rank")
        )
        self.judge = Judge(bundle)
        self._tails = bundle.manifest.thresholds.tails
        self._same_across_bands = bundle.manifest.thresholds.same_face
        by_day, by_night = (self._tails[pair].base for pair in ("vis-vis", "nir-nir"))
        self.same_face: dict[Mode, float] = {"both": by_day, "vis": by_day, "nir": by_night}
        """The least similarity between the embeddings of two observations of one face."""
        self._false_accept_rate = config.access.false_accept_rate

    def gallery(self, enrolled: Sequence[Enrolled]) -> Gallery:
        return Gallery(enrolled, self.embedder.project, self._tails, self._false_accept_rate)

    def observe(self, pair: Pair, site: Site, thorough: bool = False) -> Observation:
        """Stops at the first refusal, unless `thorough`. The reason is the same either way."""
        sighting = sight(pair, self.detector)
        flaw = _lens_fault(pair, sighting) or sighting.flaw
        seen = Observation(flaw or Reason.UNSURE, sighting.mode, sighting.place)
        seen = replace(seen, digests=frozenset(digest(view) for view in sighting.views))
        if not sighting.views or (flaw and not thorough):
            return seen
        probes = cache(lambda: [self.probe(view) for view in sighting.views])
        verdict = fuse(
            chain(
                light_cues(pair, sighting),
                learned_cues(sighting.views, site.judges.get(sighting.mode, self.judge)),
                self.identity_cues(sighting, probes),
            )
        )
        seen = replace(seen, liveness=verdict.score or 0.0)
        if not flaw:
            seen = replace(seen, reason=verdict.reason, live=verdict.live)
        if not (seen.live or thorough):
            return seen
        match = site.gallery.search(dict(probes()))
        person = match.best if match.reason is Reason.MATCH else None
        reason = match.reason if seen.live else seen.reason
        if seen.live:
            seen = replace(seen, embedding=self.embedder.within_band(probes()[0]))
        return replace(seen, reason=reason, person=person, similarity=match.similarity)

    def probe(self, view: View) -> Probe:
        return view.band, self.embedder.embed(view.tight, view.band)

    def identity_cues(self, sighting: Sighting, probes: Callable[[], list[Probe]]) -> Iterator[Cue]:
        if len(sighting.views) == 2:
            yield bands.same_face(self.embedder.similarity(*probes()), self._same_across_bands)

    def template(self, photo: Image, label: str, band: Band | None = None) -> Template:
        """A photo with no colour is taken as NIR, which has the stricter threshold at night."""
        crop = portrait_crop(photo, self.detector, label)
        band = band or ("vis" if has_colour(crop) else "nir")
        crop = as_grey(crop) if band == "nir" else crop
        return Template(band, self.embedder.embed(crop, band), crop)

    def resembles(self, first: Probe, second: Probe, rate: float) -> bool:
        """Whether two faces are more alike than all but this share of pairs of strangers."""
        tail = self._tails[band_pair(first[0], second[0])]
        return self.embedder.similarity(first, second) >= similarity_at(tail, rate)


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
