"""`nightgate-export` from end to end, on a tiny recipe. The weights that come out are no good."""

import tarfile

import PIL.Image
import pytest
from support.paths import DATA, TEST_MODELS, needs_data
from support.showings import save_showings
from support.site import json_lines
from support.workstation import export

from edge.bundle.loader import Bundle
from edge.errors import InputError, ModelError
from edge.operations.commission import adaptation
from edge.simulate.people import COLLINS
from export.datasets import nuaa
from export.datasets.split import SPLIT
from export.evaluate import nuaa_table
from export.evaluate.liveness import report
from export.evaluate.scores import Trial
from export.train.recipe import Recipe
from export.train.vit_model import pretrained_vit

TINY = [
    f"--set={each}" for each in ("vit.steps=3", "vit.depth=1", "vit.size=48", "gate.samples=30")
]


@pytest.fixture(scope="module")
def data(tmp_path_factory, pipeline):
    """Simulated, in the layout of the research data."""
    folder = tmp_path_factory.mktemp("data")
    trainee = next(name for name in map(str, range(99)) if SPLIT.lfw_part(name) == "train")
    for camera, medium in (("one", "print"), ("two", "screen")):
        save_showings(pipeline, folder / f"liveness/{camera}/live", 8)
        save_showings(pipeline, folder / f"liveness/{camera}/{medium}", 8, medium)
    save_showings(pipeline, folder / f"lfw-portraits/{trainee}", 2)
    for person in ("01", "02"):
        save_showings(pipeline, folder / f"nir-faces/{person}", 2, band="nir")
    return folder


@pytest.fixture(scope="module")
def vit_tiny():
    try:
        pretrained_vit(Recipe().vit)
    except ModelError as error:
        pytest.skip(str(error))


@pytest.mark.usefixtures("vit_tiny")
def test_train_convert_and_use_a_bundle(data, site, caplog):
    runs, bundle = site.folder / "run", site.folder / "bundle"
    gate = [
        "--set=gate.reflectance=ltv-both",
        "--set=gate.classifier=snlr",
        "--set=gate.texture=both",
    ]
    training = ["train", "--data", data, "--out", runs, "--only=gate", "--only=vit", *TINY]
    export(*training, *gate, "--hold-out=two", "--site", data / "liveness/two")
    with pytest.raises(InputError, match="other settings"):
        export(*training)
    converting = ["convert", runs, "--data", data, "--out", bundle]
    with pytest.raises(ModelError, match=r"vit already scores \d+%.*Train for longer"):
        export(*converting)
    assert not bundle.exists()
    export(*converting, "--allow-poor")
    assert "Do not use this bundle at a door" in caplog.text
    assert "holds training faces" in caplog.text

    models = Bundle(TEST_MODELS, bundle).manifest.models
    assert models["reflectance"].features == "ltv-both"
    assert {"colour_texture", "grey_texture"} <= set(models)
    assert models["vit"].training_data.startswith("one, lfw-portraits, nir-faces, a site's")
    site.enrol("Ada", COLLINS)
    site.configure(f'[models]\nbundle = "{bundle}"')
    assert json_lines(site.command("inspect", "--vis", COLLINS, "--json"))[0]["person"] == "Ada"


@pytest.mark.usefixtures("vit_tiny")
def test_each_camera_is_left_out_and_adapted_to(data, tmp_path, monkeypatch):
    monkeypatch.setattr(adaptation, "VARIANTS", 10)
    monkeypatch.setattr(adaptation, "PORTRAIT_VARIANTS", 4)
    options = ["--data", data, "--out", tmp_path, "--camera=two", "--det", tmp_path / "det.png"]
    shown = export("evaluate", "cross-camera", *options, *TINY)
    assert "| colour | grey | no shots | commission | adapters | brightness |" in shown
    assert "| Worst |" in shown
    assert (
        "two"
        not in Bundle(TEST_MODELS, tmp_path / "two/bundle").manifest.models["vit"].training_data
    )
    assert PIL.Image.open(tmp_path / "det.png").width > 1000


def test_plain_folders_nir_and_heat_maps_with_the_shipped_models(data, tmp_path):
    shown = export("evaluate", "liveness", "--data", data)
    assert (
        "| All together | visit | 0/2 (0.0%) | print 0/1 (0.0%), screen 0/1 (0.0%) | 0.0% |"
        in shown
    )
    assert "simulated print" in export("evaluate", "nir", "--data", data)
    export("evaluate", "heat-map", COLLINS, "--out", tmp_path / "heat.png")
    assert PIL.Image.open(tmp_path / "heat.png").width > 300
    with pytest.raises(InputError, match="Choose from: one, two"):
        export("evaluate", "liveness", "--data", data, "--camera=three")


def test_nir_with_no_test_people_is_refused_and_not_an_empty_table(tmp_path):
    (tmp_path / "nir-faces/Ada").mkdir(parents=True)
    with pytest.raises(InputError, match="none of the test people"):
        export("evaluate", "nir", "--data", tmp_path)


def test_the_report_counts_each_kind_of_attack():
    scores = {"live": [0.9, 0.8, 0.7, 0.3], "print": [0.6, 0.1], "screen": [0.2, 0.1]}
    trials = [Trial("c", kind, "frame", x, x > 0.5) for kind in scores for x in scores[kind]]
    row = "| c | frame | 1/4 (25.0%) | print 1/2 (50.0%), screen 0/2 (0.0%) | 25.0% | 0.938 |"
    assert row in report(trials)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("vit.dept=3", r"nearest valid key is vit\.depth"),
        ("vit.size=50", "multiple of 16"),
        ("x", "write it"),
    ],
)
def test_a_bad_setting_is_explained(setting, expected):
    with pytest.raises(InputError, match=expected):
        Recipe().changed([setting])


@needs_data
def test_a_gate_on_nuaas_official_split(tmp_path, monkeypatch):
    with tarfile.open(DATA / "nuaa-normalized.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    root, read_list = next(tmp_path.rglob("*lient_test*")).parent, nuaa.read_list
    monkeypatch.setattr(nuaa_table, "ROWS", {("slrblr-1", "dog-spectrum"): ""})
    shown = nuaa_table.report(root)
    assert float(shown.splitlines()[2].split("|")[4]) > 0.9
    assert "3362 live, 5761 prints" in shown

    monkeypatch.setattr(nuaa_table, "ROWS", {("logistic", "texture"): ""})
    monkeypatch.setattr(nuaa, "read_list", lambda *which: read_list(*which)[::40])
    assert "| logistic on texture |" in export("evaluate", "liveness", "--data", root)
