"""What calibration decides, on made-up embeddings."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.embeddings import SPACE, WIDTH, crowd

from edge.errors import InputError
from edge.matching.calibration import calibrate
from edge.matching.gallery import Gallery
from edge.matching.thresholds import threshold

RATE = 1e-3


def outcomes(space, enrolled, faces):
    """How many are let in as themselves, and as another."""
    door = Gallery(enrolled, space, RATE)
    named = [(door.search(face.faceprint).best, face.person) for face in faces]
    return sum(a == b for a, b in named), sum(a not in (None, b) for a, b in named)


def test_a_refit_to_an_unusual_camera_admits_more_of_the_people_that_it_never_saw():
    enrolled, seen = crowd(80, camera=1.7)
    found = calibrate(SPACE, SPACE, enrolled[:40], seen[:320], RATE)
    newcomers = [face for face in seen[320:] if face.band == "nir"]
    before, after = (outcomes(space, enrolled, newcomers) for space in (SPACE, found.space))
    assert found.refit_is_better
    assert after[0] > before[0] + 30
    assert after[1] == 0


def test_a_refit_that_only_learns_its_own_people_is_dropped():
    found = calibrate(SPACE, SPACE, *crowd(12), RATE)
    assert not found.refit_is_better
    assert found.space.transform is SPACE.transform


def test_a_site_of_lookalikes_gets_a_threshold_that_keeps_their_kin_out():
    enrolled, seen = crowd(140, kinship=0.65)
    found = calibrate(SPACE, SPACE, enrolled[:20], seen[:160], RATE)
    assert outcomes(SPACE, enrolled[:20], seen[160:])[1] > 50
    assert outcomes(found.space, enrolled[:20], seen[160:])[1] <= 1


@settings(max_examples=15)
@given(st.integers(10, 25), st.floats(0, 2), st.floats(0, 1), st.floats(0, 0.2), st.integers(0, 99))
def test_no_threshold_is_ever_loosened(people, camera, kinship, earlier, seed):
    tails = {
        p: t.model_copy(update={"per_decade": 0.05 + earlier / 4}) for p, t in SPACE.tails.items()
    }
    current = replace(SPACE, tails=tails).raised_to({"vis-nir": 0.3 + earlier})
    found = calibrate(SPACE, current, *crowd(people, camera, kinship, seed), RATE)
    for pair, tail in current.tails.items():
        for size in (1, 100_000):
            assert threshold(found.space.tails[pair], size, RATE) >= threshold(tail, size, RATE)


def test_a_refit_lets_in_no_more_strangers_at_large():
    enrolled, seen = crowd(15, camera=1.5)
    space = calibrate(SPACE, SPACE, enrolled, seen, RATE).space
    first, second = np.random.default_rng(1).normal(size=(2, 1000, WIDTH))
    shares = []
    for each in (SPACE, space):
        night = each.place({"hallucinated": first}, "nir", "vis")
        scores = night @ each.place({"vis": second}, "vis", "nir").T
        shares.append(scores.std() / each.tails["vis-nir"].base)
    assert space.transform is not SPACE.transform
    assert shares[1] <= shares[0] * 1.002


def test_too_few_people_are_refused():
    with pytest.raises(InputError, match=r"needs 10 people.*has 9"):
        calibrate(SPACE, SPACE, *crowd(9), RATE)
