"""Sleeping through an empty scene."""

import numpy as np
import pytest
from support.acting import WALL, filmed, scene
from support.site import grants

from edge.simulate.people import COLLINS
from edge.values import Pair
from edge.vision.stillness import Stillness


def test_an_empty_scene_is_searched_once_a_second_and_a_visitor_loses_no_frame(site, monkeypatch):
    site.enrol("Ada", COLLINS)
    searched, observe = [], site.pipeline.observe
    monkeypatch.setattr(site.pipeline, "observe", lambda p, s: searched.append(p) or observe(p, s))
    visit = filmed(scene(site.pipeline, COLLINS), 3)
    assert grants(site.play(filmed({"vis": WALL, "nir": WALL}, 40) + visit)) == ["Ada"]
    assert len(searched) == 3 + len(visit)


def test_it_stays_awake_while_a_track_may_yet_go_on(site, monkeypatch):
    searched, observe = [], site.pipeline.observe
    monkeypatch.setattr(site.pipeline, "observe", lambda p, s: searched.append(p) or observe(p, s))
    site.play([scene(site.pipeline, COLLINS), *filmed({"vis": WALL, "nir": WALL}, 25)])
    assert 16 <= len(searched) <= 18


@pytest.mark.parametrize("band", ["vis", "nir"])
def test_a_faint_patch_the_size_of_the_furthest_face_wakes_it_wherever_it_is(band):
    rng, empty, stillness = np.random.default_rng(0), {"vis": WALL, "nir": WALL}, Stillness()
    stillness.note(Pair(empty, 0), is_empty=True)
    assert stillness.is_still(Pair(filmed(empty, 1)[0], 0.1))
    for top, left in rng.integers((480 - 62, 640 - 62), size=(30, 2)):
        changed = WALL.copy()
        changed[top : top + 62, left : left + 62] += 8
        assert not stillness.is_still(Pair(empty | {band: changed}, 0.1))
