"""What the pictures tell of a camera, and what they must not be taken for. Simulated frames."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.acting import WALL
from support.views import COLOUR, GREY, NIGHT, PURPLE, purple

from edge.capture.colour import CLEAR_COLOUR, colour
from edge.capture.exposure import BRIGHTEST, DARKEST, LEAST, MOST, Exposure
from edge.capture.health import CameraFrozen, Darkness, Freeze, Swap
from edge.values import Box, Frame, Pair

NEAR, FAR = Box(-0.15, -0.15, 0.3, 0.3), Box(0, 0, 0.1, 0.1)
BLACK = np.zeros_like(GREY)
LAMP = BLACK.copy()
LAMP[:100, :100] = 255
# Buffers of zeros are green.
FLAT = [[np.full_like(GREY, shade)] for shade in ((0, 135, 0), (0, 90, 0), 128)]


def repeats(images, seconds=3):
    freeze, shown = Freeze("video0"), zip(range(15 * seconds), itertools.cycle(images))
    return [freeze.is_repeat(Frame(image, number / 15)) for number, image in shown]


@pytest.mark.parametrize("images", [[GREY], [GREY, BLACK], [GREY + n for n in range(4)], *FLAT])
def test_row_13_two_seconds_of_old_pictures_are_a_fault(images):
    told = repeats(images, seconds=2)
    assert not any(told[: len(images)])
    assert told[len(images)]
    with pytest.raises(CameraFrozen):
        repeats(images)


@pytest.mark.parametrize("image", [BLACK, BLACK + 255, LAMP, NIGHT])
def test_a_black_or_burnt_picture_may_repeat(image):
    assert not any(repeats([image]))


def test_a_still_scene_with_a_trace_of_noise_is_not_frozen():
    rng, images = np.random.default_rng(0), [GREY.copy() for _ in range(9)]
    for image in images:
        image[rng.integers(480, size=300), rng.integers(640, size=300)] ^= 1
    assert not any(repeats(images))


def play(see, *scenes, step_s=0.25):
    """Each scene is its seconds, the visible and NIR pictures, and the face. None is an outage."""
    now_s = 0.0
    for seconds, vis, nir, face in scenes:
        images = {"nir": nir} if vis is None else {"vis": vis, "nir": nir}
        for step in range(round(seconds / step_s) if nir is not None else 0):
            see(Pair(images, now_s + step * step_s), face)
        now_s += seconds


DUSK = [(1, NIGHT, (GREY * (0.9**n)).astype(np.uint8), None) for n in range(30)]
FAINT_FACE = NIGHT.copy()
FAINT_FACE[200:270, 290:350] = 35
LIT_WALL, UNLIT = (12, NIGHT, GREY, None), (3, NIGHT, NIGHT, None)


@pytest.mark.parametrize(
    "scenes",
    [
        pytest.param([(3, COLOUR, NIGHT, NEAR)], id="a face that NIR cannot see"),
        pytest.param([LIT_WALL, UNLIT], id="the emitter dies at night"),
        pytest.param([LIT_WALL, (5, None, None, None), UNLIT], id="it stays off after a reopening"),
        pytest.param([(12, None, GREY, None), (3, None, NIGHT, None)], id="with no colour camera"),
        pytest.param([(12, COLOUR, GREY, None), (3, COLOUR, BLACK, None)], id="tape by day"),
    ],
)
def test_row_9_darkness_with_a_witness_is_a_fault_until_there_is_light(scenes):
    darkness = Darkness()
    play(darkness.see, *scenes, (30, NIGHT, NIGHT, None))
    assert darkness.is_fault
    darkness.see(Pair({"nir": FAINT_FACE}, 100), None)
    assert not darkness.is_fault


@pytest.mark.parametrize(
    "scenes",
    [
        pytest.param([(60, NIGHT, NIGHT, None)], id="an empty gate at night"),
        pytest.param([(60, COLOUR, BLACK, None)], id="an empty hall under LED lamps"),
        pytest.param([(10, COLOUR, NIGHT, FAR)], id="a face beyond the light"),
        pytest.param([(10, COLOUR, FAINT_FACE, NEAR)], id="a faintly lit face"),
        pytest.param([(20, NIGHT, GREY, NEAR), UNLIT], id="a visitor leaves"),
        pytest.param([(3, NIGHT, GREY, None), UNLIT], id="headlights pass"),
        pytest.param([(20, COLOUR, GREY, None), UNLIT], id="the porch light goes out"),
        pytest.param([LIT_WALL, *DUSK, UNLIT], id="dusk"),
        pytest.param([LIT_WALL, (9000, None, None, None), UNLIT], id="unplugged until night"),
    ],
)
def test_other_darkness_is_no_fault(scenes):
    darkness, faults = Darkness(), []
    play(lambda *seen: faults.append(darkness.see(*seen) or darkness.is_fault), *scenes)
    assert not any(faults)


@pytest.mark.parametrize(("hours", "is_fault"), [(23, False), (25, True)])
def test_a_whole_day_of_darkness_is_a_fault(hours, is_fault):
    darkness = Darkness()
    play(darkness.see, (hours * 3600, None, NIGHT, None), step_s=600)
    assert darkness.is_fault == is_fault


def swapped(*scenes):
    swap = Swap()
    play(lambda pair, _: swap.see(pair), *((*scene, None) for scene in scenes), step_s=0.5)
    return swap.is_fault


@pytest.mark.parametrize("nir", [GREY, PURPLE])
def test_row_10_a_swap_is_a_fault_that_darkness_does_not_end(nir):
    assert swapped((2, nir, COLOUR))
    assert swapped((2, nir, COLOUR), (60, nir, NIGHT))
    assert not swapped((2, nir, COLOUR), (1, COLOUR, nir))


@pytest.mark.parametrize(
    "scenes",
    [
        pytest.param([(5, COLOUR, COLOUR)], id="a NoIR sensor with no filter by day"),
        pytest.param([(5, GREY, PURPLE)], id="the colour camera turns grey in the dark"),
        pytest.param([(5, NIGHT, COLOUR)], id="the colour camera is dark"),
        pytest.param([(5, WALL, PURPLE)], id="a plain wall"),
        pytest.param([(1, COLOUR, PURPLE), (5, GREY, COLOUR)], id="they were seen to be right"),
        pytest.param([(0.5, GREY, COLOUR), (5, GREY, GREY)], id="a flash of colour"),
    ],
)
def test_these_are_no_swap(scenes):
    assert not swapped(*scenes)


@settings(max_examples=40)
@given(st.floats(1, 1.6), st.floats(1, 1.6), st.floats(0, 0.25))
def test_no_purple_cast_counts_as_colour(blue, red, shading):
    assert colour(purple(GREY[::4, ::4], blue, red, shading)) < CLEAR_COLOUR


def meter(band, level, face, around=150):
    """Four seconds on a camera that follows a correction two frames late."""
    exposure, applied = Exposure(band), [0.0, 0.0]
    light = np.full((48, 64, 3), float(around))
    light[15:33, 23:41] = level
    for number in range(60):
        image = (light * 2 ** (applied[-2] / 2.2)).clip(0, 255).astype(np.uint8)
        exposure.see(image, face, number / 15)
        applied.append(exposure.stops)
    return image[24, 32, 0], applied


@settings(max_examples=50)
@given(st.sampled_from(["vis", "nir"]), st.floats(30, 700))
def test_a_face_is_brought_within_limits_without_hunting(band, level):
    seen, stops = meter(band, level, NEAR)
    assert DARKEST <= seen <= BRIGHTEST
    assert stops in (sorted(stops), sorted(stops, reverse=True))
    assert LEAST <= stops[-1] <= MOST
    if DARKEST <= int(level) <= BRIGHTEST:
        assert not any(stops)


def test_a_face_too_burnt_to_be_found_is_darkened_in_nir_alone():
    assert meter("nir", 600, None, around=5)[0] < 240
    assert not any(meter("vis", 600, None)[1])


def test_the_night_is_never_brightened():
    assert not any(meter("vis", 30, NEAR, around=20)[1])
    assert not any(meter("nir", 10, None, around=10)[1])


def test_a_face_outside_the_frame_changes_nothing():
    assert not any(meter("nir", 30, Box(-9, 9, 0.3, 0.3))[1])
