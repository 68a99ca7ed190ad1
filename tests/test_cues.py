"""The band cues, on simulated light, and their fusion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.liveness import bands
from edge.liveness.cues import ABSTAIN, LIVE, Cue, fuse
from edge.values import Reason

VIT_LIVE = Cue(True, Reason.MATCH, score=0.9)
DOUBTS = [Cue(None, Reason.UNSURE, score=0.5), Cue(None, Reason.NIR_DARK)]
ATTACKS = [Cue(False, Reason.SCREEN), Cue(False, Reason.SPOOF, score=0.1)]


@given(st.lists(st.sampled_from([LIVE, ABSTAIN, VIT_LIVE, *DOUBTS, *ATTACKS])))
def test_live_needs_the_vit_and_no_doubt_and_any_attack_wins(cues):
    verdict = fuse(cues).live
    assert (verdict is False) == any(cue in ATTACKS for cue in cues)
    assert (verdict is True) == (VIT_LIVE in cues and set(cues) <= {LIVE, ABSTAIN, VIT_LIVE})


@pytest.mark.parametrize(
    ("visible", "nir", "flaw", "expected"),
    [
        (True, True, None, LIVE),
        (True, False, None, Cue(False, Reason.SCREEN)),
        (True, False, Reason.NIR_DARK, Cue(None, Reason.NIR_DARK)),
        (False, True, None, Cue(None, Reason.ONE_BAND_ONLY)),
    ],
)
def test_a_face_in_one_band_only(visible, nir, flaw, expected):
    assert bands.face_in_both(visible, nir, flaw) == expected


def flash(on_face, beside, ambient=60):
    """The lamp multiplies the light on the head by one gain, and beside it by another."""
    shades = np.random.default_rng(0).uniform(0.7, 1.3, (56, 56, 1)).repeat(3, axis=2) * ambient
    gain = np.full((56, 56, 1), float(beside))
    gain[10:46, 17:39] = on_face
    return bands.flash((shades * gain).clip(0, 255).astype(np.uint8), shades.astype(np.uint8))


def test_the_flash_tells_a_head_from_a_sheet_and_from_a_glowing_picture():
    assert flash(2.5, 1.2) == LIVE
    assert flash(2.5, 2.5) == Cue(False, Reason.FLAT)
    assert flash(1.0, 1.0) == Cue(False, Reason.FLAT)


def test_the_flash_cannot_tell_in_full_dark_or_in_sunshine():
    assert flash(2.5, 2.5, ambient=2) == ABSTAIN
    assert flash(1.1, 1.1, ambient=150) == ABSTAIN


def test_the_lens_is_covered_only_if_nir_sees_daylight():
    bright, dark = (np.full((480, 640, 3), level, np.uint8) for level in (200, 10))
    assert bands.colour_lens(bright, bright).reason is Reason.LENS_COVERED
    assert bands.colour_lens(bright, dark) == ABSTAIN
    dark[100:380, 200:440] = 230
    assert bands.colour_lens(dark, None) == ABSTAIN
