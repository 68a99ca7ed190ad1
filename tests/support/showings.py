"""Simulated showings for commissioning and training: two people, before ever different walls."""

import cv2
import numpy as np

from edge.simulate.attack import Outline, hold_up
from edge.simulate.canvas import face_grid
from edge.simulate.nir import to_nir
from edge.simulate.people import COLLINS, HOPPER
from support.acting import WALL, filmed, moved, scene


def before_a_mottled_wall(image, eyes, rng):
    across, down = face_grid(image, eyes)
    head, shoulders = np.hypot(across / 1.4, down / 2), np.hypot(across / 3.5, (down - 4.5) / 2.8)
    person = np.clip((1.1 - np.minimum(head, shoulders)) / 0.15, 0, 1)[..., None]
    wall = cv2.resize(rng.uniform(70, 190, (9, 12)), (640, 480), interpolation=cv2.INTER_CUBIC)
    return (image * person + wall[..., None] * (1 - person)).astype(np.uint8)


def showing(pipeline, number, medium=None, band="vis"):
    """One frame. Even numbers show one person, and odd numbers the other."""
    rng = np.random.default_rng(number)
    image = moved(scene(pipeline, (COLLINS, HOPPER)[number % 2])["vis"], zoom=rng.uniform(0.7, 0.9))
    eyes = pipeline.detector.find(image)[0].landmarks[:2]
    image = before_a_mottled_wall(image, eyes, rng)
    if band == "nir":
        image = to_nir(image, eyes, np.random.default_rng(0))
    if medium:
        outline = Outline(*rng.uniform([1.4, 1.8, 1.4, 2.2], [2.2, 2.4, 2.2, 2.8]))
        image = hold_up(image, eyes, WALL, medium, outline, rng)
    return {band: cv2.flip(image, 1) if number % 4 > 1 else image}


def save_showings(pipeline, folder, count, medium=None, band="vis", frames=1):
    """Loose pictures, or a subfolder for each showing if it has several frames."""
    for number in range(count):
        place = folder / str(number) if frames > 1 else folder
        place.mkdir(parents=True, exist_ok=True)
        for frame, moment in enumerate(filmed(showing(pipeline, number, medium, band), frames)):
            cv2.imwrite(str(place / f"{number}-{frame}.jpg"), moment[band])
    return folder
