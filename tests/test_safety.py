"""The safety rules, through the daemon and the real models, on simulated visits."""

import itertools
import time

import cv2
import numpy as np
import pytest
from support.acting import WALL, filmed, moved, nobody, only, scene
from support.peers import OFF, ON
from support.site import access, grants, reasons

from edge.daemon import terminal
from edge.operations.arming import arm_by_force, disarm
from edge.simulate.attack import Outline, hold_up
from edge.simulate.people import COLLINS, HOPPER
from edge.vision.light import as_grey


@pytest.fixture(autouse=True)
def armed(site, board):
    site.enrol("Ada", COLLINS)
    arm_by_force(site.config)


@pytest.fixture
def ada(pipeline):
    return scene(pipeline, COLLINS)


@pytest.fixture
def stranger(pipeline):
    return scene(pipeline, HOPPER)


@pytest.fixture
def photo(pipeline):
    return scene(pipeline, COLLINS, "print")


@pytest.fixture
def denied(site, board):
    """Plays frames that must not open the door, and returns the reasons given."""

    def play(moments):
        events = site.play(moments)
        assert grants(events) == []
        assert ON not in board.commands
        return reasons(events)

    return play


def side_by_side(left, right, zooms):
    return {
        band: np.hstack([moved(m[band], zoom=z)[:, 160:480] for m, z in zip((left, right), zooms)])  # noqa: B905
        for band in left
    }


@pytest.mark.parametrize("bands", [("vis", "nir"), ("vis",), ("nir",)])
def test_the_enrolled_person_gets_in_in_every_mode(site, board, ada, bands):
    assert grants(site.play(filmed({band: ada[band] for band in bands}))) == ["Ada"]
    assert board.commands == [OFF, ON, OFF]


@pytest.mark.parametrize("zooms", [(1, 1), (0.7, 1.2), (0.8, 1.1)])
def test_a_live_stranger_beside_her_photo(denied, stranger, photo, zooms):
    assert denied(filmed(side_by_side(stranger, photo, zooms), 20))


def in_front_of(near, far):
    """`far` looks over the shoulder, blended in softly so that no seam passes for a bezel."""
    mask = cv2.circle(np.zeros((480, 640), np.float32), (540, 200), 75, 1, -1)
    mask = cv2.GaussianBlur(mask, (0, 0), 12)
    return {b: cv2.blendLinear(moved(far[b], 220, zoom=0.6), near[b], mask, 1 - mask) for b in near}


def test_a_live_stranger_in_front_of_her(site, denied, stranger, ada):
    hidden = in_front_of(stranger, ada)
    assert len(site.pipeline.detector.find(hidden["vis"])) == 2
    assert denied(filmed(hidden, 20)) == ["unknown_person"]
    assert grants(site.play(filmed(in_front_of(ada, stranger)))) == ["Ada"]


def test_her_photo_swapped_in_mid_track(denied, stranger, photo):
    first, second = denied(filmed(stranger) + filmed(photo, 30))
    assert first == "unknown_person"
    assert second.startswith("liveness_")


def test_two_frames_of_her_between_a_strangers_never_add_up(denied, stranger, ada):
    hers, theirs = filmed(ada, 20), filmed(stranger, 10)
    assert denied(f for n in range(10) for f in (hers[2 * n], hers[2 * n + 1], theirs[n]))


@pytest.mark.parametrize("her_band", ["vis", "nir"])
def test_different_faces_in_the_two_bands(denied, stranger, ada, her_band):
    assert denied(filmed(stranger | only(her_band, ada))) == ["liveness_bands_differ"]


def test_a_frozen_frame_is_one_frame(denied, ada):
    assert denied([ada] * 30) == ["too_few_frames"]


def test_tape_on_the_colour_lens_gains_nothing_that_night_does_not_allow(site, board, ada):
    disarm(site.config, ["nir"])
    (event,) = access(site.play(filmed(ada | {"vis": ada["vis"] // 40})))
    assert (event["mode"], event["unlocked"]) == ("nir", False)
    assert ON not in board.commands


def test_a_covered_lens_in_daylight_is_a_fault(site, denied, ada):
    sunlit = np.full_like(ada["nir"], 235)
    sunlit[20:, 200:460] = ada["nir"][20:, 200:460]
    assert denied(filmed({"vis": ada["vis"] // 40, "nir": sunlit})) == ["lens_covered"]
    assert reasons(site.events(), "fault") == ["lens_covered"]


def test_a_dead_illuminator_never_steps_down_to_colour_alone(denied, ada):
    unlit = ada["nir"] // 100
    unlit[:150, :150] = 220  # A window.
    assert denied(filmed(ada | {"nir": unlit})) == ["nir_dark"]


def test_a_burnt_out_nir_frame_is_a_hint_and_no_attack(denied, ada):
    assert denied(filmed(ada | {"nir": np.full_like(ada["nir"], 255)})) == ["too_bright"]


def test_a_pulsed_illuminator_still_admits_her(site, ada):
    pulses = zip(filmed(only("nir", ada), 8), itertools.repeat({"nir": ada["nir"] // 50}))
    assert grants(site.play(itertools.chain(*pulses))) == ["Ada"]


@pytest.mark.parametrize(
    ("medium", "bands"),
    [("screen", "vis"), ("screen", "vis nir"), ("print", "vis"), ("print", "vis nir")],
)
def test_her_picture_never_pulses_the_relay(denied, pipeline, medium, bands):
    shown = scene(pipeline, COLLINS, medium)
    (reason,) = denied(filmed({band: shown[band] for band in bands.split()}))
    assert reason.startswith("liveness_")


@pytest.mark.parametrize("dark", [False, True])
def test_a_monochrome_print_shows_in_nir_and_is_still_refused(denied, pipeline, dark):
    shown = scene(pipeline, COLLINS, "print", dark)
    assert pipeline.detector.find(shown["nir"])
    (reason,) = denied(filmed({band: as_grey(image) for band, image in shown.items()}))
    assert reason in ("liveness_gate", "liveness_spoof")


@pytest.mark.parametrize("bands", [("vis", "nir"), ("vis",)])
def test_a_print_whose_edges_lie_beyond_the_wide_crop(denied, pipeline, ada, bands):
    outline = Outline(3.5, 3.5, 3.5, 4.5)
    small = {band: moved(ada[band], zoom=0.7) for band in bands}
    eyes = pipeline.detector.find(small["vis"])[0].landmarks[:2]
    for seed in range(5):
        shown = {
            band: hold_up(image, eyes, WALL, "print", outline, np.random.default_rng(seed))
            for band, image in small.items()
        }
        assert denied(filmed(shown, 6))


def test_a_failed_nir_check_denies_though_the_colour_check_passes(denied, ada, photo):
    assert denied(filmed(ada | only("nir", photo))) in (["liveness_gate"], ["liveness_spoof"])


def crash(*_):
    raise RuntimeError("a broken runtime")


def hang(real):
    return lambda *given: time.sleep(0.06) or real(*given)


def nan(real):
    return lambda *given: [output * np.nan for output in real(*given)]


@pytest.mark.parametrize("fault", [lambda real: crash, hang, nan], ids=["raises", "slow", "NaN"])
@pytest.mark.parametrize(
    "model",
    [
        lambda p: p.detector._model,
        lambda p: p.judge._gate._parts[0][2],
        lambda p: p.judge._vit,
        lambda p: p.embedder._hallucination,
        lambda p: p.embedder._recogniser,
    ],
    ids=["detector", "gate", "vit", "hallucination", "recogniser"],
)
def test_a_model_that_fails_denies(site, board, ada, monkeypatch, model, fault):
    def frames():
        session = model(site.pipeline)._session
        monkeypatch.setattr(session, "run", fault(session.run))
        if fault is hang:
            monkeypatch.setattr(terminal, "DEADLINE_S", 0.05)
        # At night every model is needed.
        yield from filmed(only("nir", ada), 4)

    assert reasons(site.play(frames())) == ["error"]
    assert board.commands == [OFF]


@pytest.mark.parametrize("gap", [0, 16], ids=["at once", "after a gap"])
def test_ten_minutes_of_a_waved_photo_and_then_she_is_in_within_five_seconds(
    site, board, ada, photo, gap
):
    """At once, she takes over the photo's track. The easier case is shortened, to save time."""
    frames = 300 if gap else 10 * 60 * 15
    swing = [moved(photo["vis"], 130 * np.sin(n / 4), 30 * np.cos(n / 7)) for n in range(88)]

    def waved():
        for number in range(frames):
            # A new exposure every swing, so that no frame is set aside as a repeat.
            yield {"vis": swing[number % 88] // 8 * 7 + np.uint8(number // 88 % 16)}
        assert board.commands == [OFF]

    her = only("vis", ada)
    events = site.play(itertools.chain(waved(), nobody(her, gap), filmed(her, 5 * 15 - gap)))
    assert grants(events) == ["Ada"]
    assert reasons(events, "alert") == ["repeated_attempts"]
    assert len(access(events)) == 2


@pytest.mark.parametrize("gap", [0, 20])
def test_a_queue_of_twenty_a_minute_gives_each_their_own_event(site, ada, stranger, gap):
    visits = (filmed(only("vis", (ada, stranger)[n % 2]), 45 - gap, seed=n) for n in range(20))
    queue = (frame for visit in visits for frame in visit + nobody(["vis"], gap))
    assert reasons(site.play(queue)) == ["match", "unknown_person"] * 10
