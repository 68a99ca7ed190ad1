"""Heat maps of what the ViT looked at, by blurring parts of its wide crop at random."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.liveness.judge import Judge
from edge.pipeline import Pipeline
from edge.values import Floats, Image, Pair
from edge.vision.sighting import sight
from export.evaluate.figures import save_figure

CELLS = 7
MASKS = 500
MAX_PICTURES = 24
COLUMNS = 4


def heat(judge: Judge, wide: Image) -> Floats:
    """How far each part raises the log odds of "live". Below zero, it speaks for an attack.

    Many parts are blurred at once. One at a time would show nothing where several, such as a
    phone's four edges, each suffice.
    """
    size, smooth = wide.shape[1::-1], cv2.GaussianBlur(wide, (0, 0), len(wide) / 8)
    masks = (np.random.default_rng(0).random((MASKS, CELLS, CELLS)) < 0.5).astype(np.float32)
    kept = (cv2.resize(mask, size) for mask in masks)
    odds = np.array([judge.read(cv2.blendLinear(wide, smooth, k, 1 - k))[0] for k in kept])
    rows = masks.reshape(MASKS, -1)
    effects = np.linalg.lstsq(rows - rows.mean(axis=0), odds - odds.mean(), rcond=None)[0]
    return np.asarray(cv2.resize(effects.reshape(CELLS, CELLS), size))


def draw_heat_maps(pipeline: Pipeline, pictures: Sequence[Path], path: Path) -> None:
    if len(pictures) > MAX_PICTURES:
        raise InputError(f"Give at most {MAX_PICTURES} pictures at a time.")
    crops = [_crop(pipeline, picture) for picture in pictures]
    columns, rows = min(COLUMNS, len(crops)), -(-len(crops) // COLUMNS)
    figure = Figure(figsize=(max(3 * columns, 5), 3 * rows + 0.6), layout="constrained")
    figure.suptitle("Red speaks for an attack, blue for a live face")
    for number, (picture, crop) in enumerate(zip(pictures, crops, strict=True), 1):
        axes, effect = figure.add_subplot(rows, columns, number), heat(pipeline.judge, crop)
        # A floor, so that a map on which nothing mattered stays pale.
        most = max(float(np.abs(effect).max()), 0.05)
        axes.imshow(crop[..., ::-1])
        axes.imshow(effect, "RdBu", alpha=0.7 * np.abs(effect) / most, vmin=-most, vmax=most)
        score = pipeline.judge.vit(crop, "vis").score
        title = f"{picture.parent.name}/{picture.name}: {score:.2f}"
        axes.set_title(title, size=9, parse_math=False)
        axes.set_axis_off()
    save_figure(figure, path)


def _crop(pipeline: Pipeline, picture: Path) -> Image:
    views = sight(Pair({"vis": read_photo(picture)}, 0.0), pipeline.detector).views
    if not views:
        raise InputError(f"{picture}: no face found. Use a frame with a face near the camera.")
    return views[0].wide(pipeline.judge.crop_size)
