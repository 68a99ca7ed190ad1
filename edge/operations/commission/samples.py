"""Keeping presentations in the store, so that a new model can be tested on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

import cv2
import numpy as np

from edge.liveness.cues import ABSTAIN, Cue
from edge.matching.gallery import Gallery
from edge.matching.space import Space
from edge.operations.commission.presentations import Presentation, Shot, Use
from edge.pipeline import Pipeline
from edge.store import commissions
from edge.store.database import Database
from edge.store.vault import Arrays, Vault, decode_picture
from edge.values import BANDS, KINDS, Band, Enrolled, Faceprint, Floats, Image, Mode, Reason
from edge.vision.sighting import View

# Erring towards erasing a lookalike's sample is harmless; missing the person's own is not.
ERASE_WITH_RATE = 1e-3
SURROUNDINGS_QUALITY = 97


def save_samples(
    database: Database, vault: Vault, pipeline: Pipeline, mode: Mode, kept: Sequence[Presentation]
) -> None:
    rows = ((_face(each.face.tight, each.face.band, pipeline), _frames(each)) for each in kept)
    commissions.add_samples(database, vault, mode, rows)


def load_samples(database: Database, vault: Vault, mode: Mode) -> list[Presentation]:
    return [_presentation(arrays) for arrays in commissions.sample_frames(database, vault, mode)]


def sample_faces(database: Database, vault: Vault, pipeline: Pipeline) -> dict[int, Faceprint]:
    """By the sample's number. Those that another model made are embedded again."""
    found: dict[int, Faceprint] = {}
    for number, face in commissions.faces(database, vault).items():
        band = cast(Band, str(face["band"]))
        if str(face["model"]) != pipeline.bundle.embedding_version:
            face = _face(decode_picture(face["tight"].tobytes()), band, pipeline)
            commissions.update_face(database, vault, number, face)
        found[number] = {kind: face[kind] for kind in KINDS[band]}
    return found


def link_samples(
    database: Database, faces: Mapping[int, Faceprint], enrolled: Sequence[Enrolled], space: Space
) -> None:
    """Ties each sample that shows one of these people to them, so that it is erased with them."""
    gallery = Gallery(enrolled, space, ERASE_WITH_RATE)
    for number, face in faces.items():
        for person in gallery.lookalikes(face):
            commissions.link(database, number, person)


def _face(tight: Image, band: Band, pipeline: Pipeline) -> Arrays:
    return {
        **{str(kind): row for kind, row in pipeline.embedder.probe({band: tight}).items()},
        "band": np.array(band),
        "model": np.array(pipeline.bundle.embedding_version),
        "tight": _png(tight),
    }


def _frames(each: Presentation) -> Arrays:
    reasons = [shot.bands.reason.value if shot.bands.required else "" for shot in each.shots]
    arrays = {"kind": np.array(each.kind), "use": np.array(each.use), "bands": np.array(reasons)}
    quality = [cv2.IMWRITE_JPEG_QUALITY, SURROUNDINGS_QUALITY]
    for number, shot in enumerate(each.shots):
        for view in shot.views:
            arrays[f"{number}_{view.band}_image"] = cv2.imencode(".jpg", view.image, quality)[1]
            arrays[f"{number}_{view.band}_landmarks"] = view.landmarks
            arrays[f"{number}_{view.band}_tight"] = _png(view.tight)
    return arrays


def _presentation(arrays: Arrays) -> Presentation:
    shots = [
        Shot(
            tuple(_view(arrays, n, band) for band in BANDS if f"{n}_{band}_image" in arrays),
            Cue(False, Reason(reason)) if reason else ABSTAIN,
        )
        for n, reason in enumerate(arrays["bands"].tolist())
    ]
    return Presentation(str(arrays["kind"]), tuple(shots), cast(Use, str(arrays["use"])))


def _view(arrays: Arrays, number: int, band: Band) -> View:
    image, landmarks, tight = (
        arrays[f"{number}_{band}_{k}"] for k in ("image", "landmarks", "tight")
    )
    return View(band, decode_picture(image.tobytes()), landmarks, decode_picture(tight.tobytes()))


def _png(image: Image) -> Floats:
    return cv2.imencode(".png", image)[1]
