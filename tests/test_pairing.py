import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.capture.pairing import MAX_SKEW_S, Pairer
from edge.capture.recording import paired, recorded_pairs
from edge.errors import InputError
from edge.values import BANDS, Frame


def grey(level):
    return np.full((48, 64, 3), level, np.uint8)


def test_the_newest_frames_win():
    pairer = Pairer(BANDS)
    for number in range(3):
        pairer.add("vis", Frame(grey(number), number / 10))
        pairer.add("nir", Frame(grey(number), number / 10 + 0.01))
    assert [image[0, 0, 0] for image in pairer.take().images.values()] == [2, 2]
    assert pairer.take() is None


@given(st.lists(st.tuples(st.sampled_from(BANDS), st.floats(0.001, 0.1), st.booleans())))
def test_pairs_are_whole_in_step_and_never_share_a_frame(arrivals):
    pairer, now, sent, used = Pairer(BANDS), 0.0, {}, []
    for band, gap, take in arrivals:
        now += gap
        frame = Frame(grey(100), now)
        sent[id(frame.image)] = frame
        pairer.add(band, frame)
        if take and (pair := pairer.take()):
            first, second = (sent[id(pair.images[band])].time_s for band in BANDS)
            assert abs(first - second) <= MAX_SKEW_S
            used += [first, second]
    assert len(used) == len(set(used))


def test_a_pulsed_illuminator_gives_lit_frames_with_their_unlit_twins():
    pairs = list(paired({"nir": grey(level)} for level in [150, 20] * 5))[2:]
    assert [(p.images["nir"][0, 0, 0], p.unlit[0, 0, 0]) for p in pairs] == [(150, 20)] * 4


@pytest.mark.parametrize("slip", [[150, 150, 20], [150, 20, 20]])
def test_a_dropped_frame_lets_no_unlit_one_through(slip):
    levels = [150, 20] * 3 + slip + [150, 20] * 3
    pairs = list(paired({"nir": grey(level)} for level in levels))[2:]
    assert [pair.images["nir"][0, 0, 0] for pair in pairs] == [150] * (levels.count(150) - 1)
    assert {pair.unlit[0, 0, 0] for pair in pairs if pair.unlit is not None} == {20}


def test_a_steady_light_that_changes_loses_no_frame():
    levels = [20] * 4 + [150] * 4 + [20] * 4
    pairs = list(paired({"nir": grey(level)} for level in levels))
    assert [(p.images["nir"][0, 0, 0], p.unlit) for p in pairs] == [(n, None) for n in levels]


def test_a_lost_cameras_waiting_frames_are_never_paired():
    pairer = Pairer(BANDS)
    pairer.add("nir", Frame(grey(100), 0))
    pairer.forget("nir")
    pairer.add("vis", Frame(grey(100), 0))
    assert pairer.take() is None


def test_a_video_gives_every_frame_at_fifteen_a_second(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (64, 48))
    for level in (40, 80, 120):
        video.write(grey(level))
    video.release()
    pairs = list(recorded_pairs({"vis": tmp_path / "a.avi"}))
    assert [pair.time_s for pair in pairs] == [0, 1 / 15, 2 / 15]
    assert [pair.images["vis"].mean() for pair in pairs] == pytest.approx([40, 80, 120], abs=3)


def test_a_truncated_video_is_reported(tmp_path):
    path, rng = tmp_path / "a.avi", np.random.default_rng(0)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (64, 48))
    for _ in range(30):
        video.write(rng.integers(0, 255, (48, 64, 3), np.uint8))
    video.release()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"truncated after \d+ of 30 frames"):
        list(recorded_pairs({"vis": path}))


def test_unusable_recordings_are_refused_before_any_frame(tmp_path):
    for name in ("vis/1.png", "vis/2.png", "nir/1.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / name), grey(0))
    with pytest.raises(InputError, match=r"vis has 2 and .*nir has 1"):
        recorded_pairs({band: tmp_path / band for band in BANDS})
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(InputError, match="is not a video"):
        recorded_pairs({"vis": tmp_path / "a.mp4"})
