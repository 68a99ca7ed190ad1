"""Training the low-rank embedding on visible faces and their hallucinated, simulated NIR."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np
import torch

from edge.bundle.session import Model, to_tensor
from edge.capture.photos import read_photo
from edge.matching.embed import recognise, to_picture
from edge.matching.low_rank import fit_low_rank
from edge.values import Floats
from export.datasets.faces import embed_all, people_of, read_as_nir
from export.datasets.folders import Item
from export.train.hallucination import INPUT, Hallucinator

# The objective goes on falling, but on the validation people more steps miss more faces.
STEPS = 10


def train_low_rank(faces: list[Item], hallucinator: Hallucinator, recogniser: Model) -> Floats:
    def by_night(path: Path) -> Floats:
        with torch.no_grad():
            guess = hallucinator(torch.from_numpy(to_tensor(read_as_nir(path), INPUT)))
        return recognise(recogniser, to_picture(guess.numpy()))

    # One picture and its own simulated twin say little about how a person varies.
    counts = Counter(item.person for item in faces)
    faces = [item for item in faces if counts[item.person] > 1]
    visible = embed_all(faces, lambda path: recognise(recogniser, read_photo(path)), "Visible")
    nir, names = embed_all(faces, by_night, "Simulated NIR"), people_of(faces)
    people = [np.concatenate([visible[names == n], nir[names == n]]) for n in np.unique(names)]
    return fit_low_rank(people, STEPS)[0]
