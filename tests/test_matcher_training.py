"""`nightgate-export` on the matcher, from end to end, with tiny recipes."""

import re
import shutil

import cv2
import numpy as np
import PIL.Image
import pytest
from support.paths import TEST_MODELS, needs_data
from support.small_data import people, small_data
from support.workstation import export

from edge.bundle.loader import Bundle
from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.simulate.nir import to_nir
from edge.simulate.people import COLLINS
from edge.vision.align import TEMPLATE
from export.datasets import casia
from export.datasets.corpora import open_corpora, open_corpus
from export.datasets.real_pairs import plain_folders
from export.datasets.split import SPLIT
from export.evaluate.lfw import ten_fold_errors
from export.evaluate.ranking import Ranking

TINY = ["--set=hallucination.steps=20", "--set=hallucination.pairs=60"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return small_data(tmp_path_factory.mktemp("small"))


@needs_data
def test_the_matcher_is_trained_converted_and_measured(small, tmp_path):
    run, bundle = tmp_path / "run", tmp_path / "bundle"
    export("train", "--data", small, "--out", run, *TINY)
    export("convert", run, "--data", small, "--out", bundle)
    options = ["--data", small, "--bundle", bundle, "--plots", tmp_path / "plots"]
    shown = export("evaluate", "matching", *options)
    for start in (
        "Both",
        "1 | 1 | visible | 0/",
        "Reserved people: 5 | Nightgate",
        "Scarf | visible",
    ):
        assert f"\n| {start}" in shown
    for name in ("cmc", "det", "faces"):
        assert PIL.Image.open(tmp_path / f"plots/{name}.png").width > 600


@pytest.fixture(scope="module")
def like_casia(tmp_path_factory):
    """Its layout and lists, filled with LFW and simulated NIR. Each fold tests the other half."""
    root, rng, lines = (
        tmp_path_factory.mktemp("casia") / "NIR-VIS-2.0",
        np.random.default_rng(0),
        {},
    )
    for number, person in enumerate(people(60)):
        photo, other, *_ = map(read_photo, sorted(person.iterdir()))
        pictures = {"VIS": photo, "NIR": to_nir(other, TEMPLATE[:2], rng)}
        for band, picture in pictures.items():
            name = f"s1/{band}/{number:05}/001.{'jpg' if band == 'VIS' else 'bmp'}"
            (root / name).parent.mkdir(parents=True)
            cv2.imwrite(str(root / name), picture)
            for fold in ("1", "2"):
                tested = {"VIS": "gallery", "NIR": "probe"}[band]
                use = tested if number % 6 == int(fold) else "train"
                lines.setdefault(f"{band.lower()}_{use}_{fold}.txt", []).append(
                    name.replace("/", "\\")
                )
    (root / "Protocols").mkdir()
    for name, listed in lines.items():
        (root / "Protocols" / name).write_bytes("\r\n".join([*listed, ""]).encode())
    return root.parent


@needs_data
def test_casias_folds_keep_their_test_people_apart(like_casia, pipeline):
    for corpus, fold in zip(
        open_corpora(like_casia, pipeline.detector, ["1", "2"], []), (1, 2), strict=True
    ):
        parts = [
            {f.person for f in corpus.faces(p, "nir")} for p in ("train", "validation", "test")
        ]
        assert parts[2] == {f"{number:05}" for number in range(fold, 60, 6)}
        assert len(set.union(*parts)) == sum(map(len, parts)) > 55
    with pytest.raises(InputError, match=r"no protocols/vis_train_dev\.txt"):
        open_corpus(like_casia, pipeline.detector, None)
    with pytest.raises(InputError, match="no fold '11'"):
        open_corpus(like_casia, pipeline.detector, "11")


@needs_data
def test_a_bundle_trained_on_one_of_casias_folds_is_tested_on_no_other(like_casia, tmp_path):
    run, bundle, data = tmp_path / "run", tmp_path / "bundle", ["--data", like_casia]
    shown = export("evaluate", "matching", *data, "--fold=1", "--fold=2")
    assert re.search(r"\| Both \| [0-3]/20 .* ± ", shown)
    export("train", *data, "--out", run, "--fold=2", *TINY)
    export("convert", run, *data, "--out", bundle)
    ours, shipped = Bundle(TEST_MODELS, bundle).manifest, Bundle(TEST_MODELS).manifest
    assert ours.models["hallucination"].training_data == f"{casia.NAME}, fold 2"
    assert all(t.base >= shipped.thresholds.tails[p].base for p, t in ours.thresholds.tails.items())
    assert "fold 2" in export("evaluate", "matching", *data, "--bundle", bundle)
    with pytest.raises(InputError, match="trained on fold 2"):
        export("evaluate", "matching", *data, "--bundle", bundle, "--fold=1")


@pytest.mark.parametrize("layout", ["{band}/{person}", "{person}/{band}"])
def test_plain_folders_either_way_round_and_in_any_case(tmp_path, layout, pipeline):
    for person in ("Ada", "Ben"):
        for band in ("VIS", "nir"):
            (folder := tmp_path / layout.format(band=band, person=person)).mkdir(parents=True)
            shutil.copy(COLLINS, folder)
    found = {(p, i.person, i.band) for p, items in plain_folders(tmp_path).items() for i in items}
    assert found == {
        (SPLIT.part(who), who, band) for who in ("Ada", "Ben") for band in ("vis", "nir")
    }
    with pytest.raises(InputError, match="needs 10 training people"):
        export("train", "--data", tmp_path, "--out", tmp_path / ".run")


def test_a_folder_of_something_else_is_refused(tmp_path, pipeline):
    with pytest.raises(InputError, match="holds no faces for the matcher"):
        open_corpus(tmp_path, pipeline.detector, None)


@needs_data
def test_long_visits_and_the_simulator_are_reported(small, tmp_path):
    shown = export("evaluate", "visits", "--data", small, "--most=1")
    assert re.search(r"\| Real NIR frames \| 1/1 \| \d+ \| 0/1 ", shown)
    shown = export("evaluate", "simulator", "--data", small, "--out", tmp_path / "s.png")
    assert [line.split(" | ")[0] for line in shown.splitlines()[2:5]] == [
        "| Real",
        "| Simulated",
        "| Reserved",
    ]
    assert PIL.Image.open(tmp_path / "s.png").width > 1000


def test_ranks_and_verification_rates_on_known_scores():
    scores = np.array([[0.9, 0.1, 0.2], [0.6, 0.5, 0.7], [0.3, 0.4, 0.4]])
    ranking = Ranking.of(scores, np.eye(3, dtype=bool))
    assert ranking.ranks.tolist() == [1, 3, 2]
    assert str(ranking.verified_at(0.5)) == "3/3 (100.0%)"
    assert ranking.verified_at(0.1) is None


def test_no_fold_of_lfw_chooses_its_own_threshold():
    same = np.arange(100) % 2 == 0
    scores = np.where(same, 0.8, 0.2)
    scores[:10] -= 0.7
    assert ten_fold_errors(scores, same).errors == 5
