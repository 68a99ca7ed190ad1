"""The one place where the stages are chained. The daemon, `inspect` and enrolment all call it."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from edge.bundle.loader import Bundle
from edge.config import Config
from edge.liveness.gate import Gate
from edge.liveness.vit import Vit
from edge.matching.embed import Embedder
from edge.matching.gallery import Gallery
from edge.matching.thresholds import band_pair
from edge.values import ATTACKS, Band, Enrolled, Floats, Image, Observation, Pair, Reason, Template
from edge.vision.detect import Detector
from edge.vision.light import as_grey, has_colour
from edge.vision.portrait import portrait_crop
from edge.vision.sighting import View, sight


class Pipeline:
    def __init__(self, config: Config) -> None:
        # On pictures this small, OpenCV's thread pool costs more than it saves.
        cv2.setNumThreads(1)
        bundle = Bundle(config.models.folder, config.models.bundle)
        self.detector = Detector(bundle.load("detector"))
        self.embedder = Embedder(bundle.load("recogniser"), bundle.load("hallucination"), bundle.load("low_rank"))
        self.embedding_version = bundle.embedding_version
        self.gate = Gate(bundle)
        self.vit = Vit(bundle)
        self._thresholds = bundle.manifest.thresholds
        self._false_accept_rate = config.access.false_accept_rate

    def gallery(self, enrolled: Sequence[Enrolled]) -> Gallery:
        tails = self._thresholds.tails
        return Gallery(enrolled, self.embedder.project, tails, self._false_accept_rate)

    def observe(self, pair: Pair, gallery: Gallery, thorough: bool = False) -> Observation:
        """Stops at the first refusal, unless `thorough`. The reason is the same either way."""
        sighting = sight(pair, self.detector)
        views, refusal = sighting.views, sighting.problem
        seen = Observation(Reason.NO_FACE, sighting.mode)
        if not views:
            return seen
        digests = frozenset(zlib.crc32(view.tight.tobytes()) for view in views)
        seen = replace(seen, place=views[0].place, digests=digests)
        if thorough or not refusal:
            liveness, doubt = self._liveness(views, thorough)
            seen, refusal = replace(seen, liveness=liveness), refusal or doubt
        if refusal and not thorough:
            return _refused(seen, refusal)
        probes = {view.band: self.embedder.embed(view.tight, view.band) for view in views}
        if len(probes) == 2 and self._similarity(*probes.items()) < self._thresholds.same_face:
            refusal = refusal or Reason.BANDS_DIFFER
        match = gallery.search(probes)
        person = match.best if match.reason is Reason.MATCH else None
        seen = replace(seen, person=person, similarity=match.similarity)
        return _refused(seen, refusal) if refusal else replace(seen, reason=match.reason, live=True)

    def template(self, photo: Image, label: str, band: Band | None = None) -> Template:
        """A photo with no colour is taken as NIR, which has the stricter threshold at night."""
        crop = portrait_crop(photo, self.detector, label)
        band = band or ("vis" if has_colour(crop) else "nir")
        crop = as_grey(crop) if band == "nir" else crop
        return Template(band, self.embedder.embed(crop, band), crop)

    def could_be_one_person(self, first: Template, second: Template) -> bool:
        """Lenient: it is there to catch a mix-up among photos that an operator says belong."""
        tail = self._thresholds.tails[band_pair(first.band, second.band)]
        pair = ((first.band, first.embedding), (second.band, second.embedding))
        return self._similarity(*pair) >= tail.base

    def _similarity(self, first: tuple[Band, Floats], second: tuple[Band, Floats]) -> float:
        rows = np.stack([first[1], second[1]])
        if "nir" in (first[0], second[0]):
            rows = self.embedder.project(rows)
        return float(rows[0] @ rows[1])

    def _liveness(self, views: Sequence[View], thorough: bool) -> tuple[float, Reason | None]:
        """The face must be live in every band, so the worst one speaks."""
        gated = any(self.gate.rejects(view.tight, has_colour(view.tight)) for view in views)
        if gated and not thorough:
            return 0.0, Reason.GATE
        liveness = min(self.vit.liveness(view.wide) for view in views)
        reasons = {True: None, False: Reason.SPOOF, None: Reason.UNSURE}
        return liveness, Reason.GATE if gated else reasons[self.vit.verdict(liveness)]


def _refused(seen: Observation, reason: Reason) -> Observation:
    if reason not in ATTACKS:
        return replace(seen, reason=reason)
    # The score is the ViT's. An attack that another check found must not be shown as lively.
    liveness = seen.liveness if reason is Reason.SPOOF else 0.0
    return replace(seen, reason=reason, live=False, liveness=liveness)
