"""The split, the balance of training batches, and the readers of official layouts."""

from collections import Counter

import cv2
import numpy as np
import pytest
from support.acting import WALL
from support.paths import DATA, needs_data
from support.showings import showing

from edge.errors import InputError
from edge.values import Pair
from edge.vision.light import has_colour
from edge.vision.sighting import sight
from export.datasets import folders
from export.datasets.samples import Sampler
from export.datasets.scenes import Scene
from export.datasets.showings import read_showings
from export.datasets.split import SPLIT


def test_the_split_stays_as_it_was_before_any_training():
    assert sorted(SPLIT.nir_test) == ["01", "03", "06", "13", "19"]
    assert SPLIT.nir_test.isdisjoint(SPLIT.nir_validation)
    assert sorted(SPLIT.tuning_cameras) == ["nuaa", "webcam-a", "webcam-c"]
    assert Counter(SPLIT.lfw_part(str(number)) for number in range(1000)) == {
        "validation": 184,
        "train": 554,
        "test": 262,
    }


@needs_data
def test_no_test_person_is_trained_on_in_either_lfw_folder():
    def people(part):
        both = (folders.ALIGNED, folders.PORTRAITS)
        return {item.person for folder in both for item in folders.lfw(DATA, folder, part)}

    assert len(people("test")) > 1000
    assert people("test").isdisjoint(people("train") | people("validation"))
    assert len({item.person for item in folders.nir_faces(DATA, "train", "validation")}) == 10


def test_batches_are_balanced_by_domain_and_colour_never_marks_the_label(pipeline):
    view = sight(Pair(showing(pipeline, 0), 0), pipeline.detector).views[0].cut_out(16)
    domains = ["one", "two", folders.PORTRAITS, folders.TARGET]
    sampler = Sampler([Scene(folders.Item(None, domain), view) for domain in domains])
    batches = [sampler.batch(np.random.default_rng(seed)) for seed in range(12)]
    for batch in batches:
        counts = Counter((sample.domain, sample.live) for sample in batch)
        assert all(counts[domain, True] == counts[domain, False] > 0 for domain in domains)
    for label in (True, False):
        grey = [not has_colour(s.image) for batch in batches for s in batch if s.live == label]
        assert 0.25 < np.mean(grey) < 0.55


def found(folder):
    return [(each.camera, each.kind, len(list(each.frames()))) for each in read_showings(folder)]


def test_msu_mfsd_is_read_by_its_test_list(tmp_path):
    (tmp_path / "test_sub_list.txt").write_text("01\r\n13\r\n")
    for name in (
        "real/real_client001_android_SD_scene01.mp4",
        "real/real_client002_android_SD_scene01.mp4",
        "attack/attack_client001_laptop_SD_ipad_video_scene01.mov",
        "attack/attack_client013_android_SD_printed_photo_scene01.mp4",
    ):
        path = tmp_path / "scene01" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".face").touch()
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
        video.write(WALL)
        video.release()
    assert found(tmp_path) == [
        ("laptop", "ipad_video", 1),
        ("android", "printed_photo", 1),
        ("android", "live", 1),
    ]


def test_nuaa_is_read_by_its_windows_lists(tmp_path):
    for side in ("Client", "Imposter"):
        (tmp_path / f"{side}Raw/0001").mkdir(parents=True)
        for number in range(3):
            cv2.imwrite(str(tmp_path / f"{side}Raw/0001/0001_00_00_01_{number}.jpg"), WALL)
        lines = "".join(f"0001\\0001_00_00_01_{number}.jpg\r\n" for number in range(2))
        (tmp_path / f"{side.lower()}_test_raw.txt").write_text(lines + "\r\n")
    assert found(tmp_path) == [("nuaa", "live", 2), ("nuaa", "print", 2)]


def test_an_unknown_layout_says_what_is_expected(tmp_path):
    with pytest.raises(InputError, match="Put people in live/"):
        read_showings(tmp_path)
