"""Who is used for training, for choosing thresholds, and for testing. Fixed before any training.

A person's part follows from the seed and their name alone, so it is the same in every folder that
holds them, and no list of names is needed. The `nir-faces` people are listed, in the order of the
same hash, because there are too few for shares to be exact.
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Literal, get_args

from edge.validation import Strict

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = get_args(Part)


class Split(Strict):
    seed: int
    lfw_validation_share: float
    lfw_test_share: float
    lfw_left_out: frozenset[str]
    """Twins and people filed under two names, who would count as false accepts."""
    nir_test: frozenset[str]
    nir_validation: frozenset[str]
    tuning_cameras: frozenset[str]
    """The only cameras whose held-out results may guide the liveness recipe."""

    def lfw_part(self, person: str) -> Part | None:
        return None if person in self.lfw_left_out else self.part(person)

    def part(self, person: str) -> Part:
        digest = hashlib.sha256(os.fsencode(f"{self.seed}:{person}")).digest()
        position = int.from_bytes(digest[:8], "big") / 2**64
        if position < self.lfw_test_share:
            return "test"
        in_validation = position < self.lfw_test_share + self.lfw_validation_share
        return "validation" if in_validation else "train"

    def nir_part(self, person: str) -> Part:
        if person in self.nir_test:
            return "test"
        return "validation" if person in self.nir_validation else "train"


SPLIT = Split.model_validate_json(Path(__file__).with_name("split.json").read_bytes())
