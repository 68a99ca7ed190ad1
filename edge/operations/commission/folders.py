"""Presentations from folders of recordings."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np

from edge.capture.recording import recorded_pairs, recordings_in
from edge.errors import InputError
from edge.operations.commission.presentations import Presentation, Shot, present, take_shot
from edge.pipeline import Pipeline
from edge.values import BANDS, Band, Floats, Image, Mode, Pair, Reason
from edge.vision.light import has_colour, is_colourful

log = logging.getLogger(__name__)

MAX_FRAMES = 3000
# Correlation of two wide crops. Frames of one showing pass it; a new pose or place does not.
SAME_SHOWING = 0.95


def mode_of_folders(live: Path, attack: Path, band: Band | None) -> Mode:
    """Both bands if `live` has `vis` and `nir` in it. Otherwise a picture's colour tells."""
    for folder in (live, attack):
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Check the path.")
    if band is None and all((live / name).is_dir() for name in BANDS):
        return "both"
    band = band or ("vis" if has_colour(_first_frame(live, "vis")) else "nir")
    for folder in (live, attack) if band == "nir" else ():
        if is_colourful(_first_frame(folder, "nir")):
            raise InputError(
                f"{folder} is in colour, so it proves nothing for the night. Record it with the "
                "NIR camera, or give --band vis."
            )
    return band


def _first_frame(folder: Path, band: Band) -> Image:
    parts, loose = recordings_in(folder / band if (folder / band).is_dir() else folder)
    return next(recorded_pairs({band: [*loose, *parts][0]})).images[band]


def read_presentations(
    pipeline: Pipeline, folder: Path, kind: str, mode: Mode
) -> list[Presentation]:
    """Each subfolder or video is one. Loose pictures are grouped by how alike they look."""
    roots: dict[Band, Path] = {
        band: folder / band if (folder / band).is_dir() or mode == "both" else folder
        for band in BANDS
        if mode in (band, "both")
    }
    showings, refusals, budget = [], Counter[str](), iter(range(MAX_FRAMES))
    for sources, loose in _recordings(roots):
        taken = [take_shot(pipeline, pair, mode) for pair in _within(budget, sources, folder)]
        shots = [each for each in taken if isinstance(each, Shot)]
        refusals.update(each.value for each in taken if isinstance(each, Reason))
        showings += [[shot] for shot in shots] if loose else [shots] * bool(shots)
        if not shots:
            log.warning("No frame can be judged in %s.", next(iter(sources.values())))
    groups = _merged(showings)
    log.info(
        "%s: %d presentations, after joining %d that all but repeat another. Frames left out: %s.",
        folder,
        len(groups),
        len(showings) - len(groups),
        ", ".join(f"{count} {reason}" for reason, count in refusals.most_common()) or "none",
    )
    return [present(pipeline, kind, shots) for shots in groups]


def _recordings(roots: Mapping[Band, Path]) -> Iterator[tuple[dict[Band, Path], bool]]:
    parts, loose = recordings_in(next(iter(roots.values())))
    for part in parts:
        yield {band: root / part.name for band, root in roots.items()}, False
    if loose:
        yield dict(roots), True


def _within(budget: Iterator[int], sources: Mapping[Band, Path], folder: Path) -> Iterator[Pair]:
    for pair in recorded_pairs(sources):
        if next(budget, None) is None:
            raise InputError(
                f"{folder} holds over {MAX_FRAMES:,} frames. A second of each showing is enough."
            )
        yield pair


def _merged(showings: list[list[Shot]]) -> list[list[Shot]]:
    """Joins a showing to an earlier one that it all but repeats, so that copies count once."""
    groups: list[list[Shot]] = []
    looks: list[Floats] = []
    owners: list[int] = []
    for shots in showings:
        look = _look(shots[0])
        likeness = np.array(looks) @ look if looks else np.zeros(1)
        if likeness.max() < SAME_SHOWING:
            owners.append(len(groups))
            groups.append([])
        else:
            owners.append(owners[likeness.argmax()])
        groups[owners[-1]] += shots
        looks.append(look)
    return groups


def _look(shot: Shot) -> Floats:
    """The crop's detail, without the broad shapes that all of one room's frames share."""
    grey = cv2.cvtColor(shot.views[0].wide(48), cv2.COLOR_BGR2GRAY).astype(np.float32)
    detail = (cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4)).ravel()
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6))
