"""`nightgate-export convert`: both formats, the check against float, and users' own files."""

import hashlib

import cv2
import pytest
import torch
from support.acting import filmed, scene
from support.paths import TEST_MODELS, needs_data
from support.recognisers import WIDTH, other_recogniser
from support.showings import save_showings
from support.site import export as export_command
from support.site import grants
from support.small_data import small_data
from support.workstation import export

from edge.bundle.loader import Bundle
from edge.bundle.manifest import NEURAL_ROLES, Input
from edge.bundle.quantize import int8_rows
from edge.bundle.runtimes import LiteRtSession
from edge.errors import InputError, ModelError
from edge.operations.gallery import load_enrolled
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS, HOPPER
from edge.store.database import open_database
from export.convert import quantize_onnx, sources, tasks
from export.convert.bundle import Order, convert
from export.convert.networks import to_onnx
from export.convert.targets import Target


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "SAMPLE_FACES", 8)
        yield small_data(tmp_path_factory.mktemp("small"))


@needs_data
def test_a_bundle_for_a_pi_holds_both_formats_and_needs_no_download(small, site):
    out = site.folder / "pi5"
    shown = export("convert", "--target", "Pi5", "--data", small, "--out", out)
    for role in ("detector", "recogniser"):
        assert [line.split(" | ")[1][:6] for line in shown.splitlines() if role in line] == [
            "float ",
            "onnx, ",
            "tflite",
        ]
    assert (out / "recogniser.int8.tflite").stat().st_size < 11e6
    site.enrol("Ada", COLLINS)
    site.command("bundle", "install", out)
    for runtime in ("litert", "onnx"):
        bundle = Bundle(site.folder / "nowhere", out, runtime)
        assert {bundle.load(role).runtime for role in NEURAL_ROLES} == {runtime}
        assert bundle.embedding_version == site.pipeline.bundle.embedding_version
    site.pipeline = Pipeline(site.config)
    assert grants(site.play(filmed(scene(site.pipeline, COLLINS)))) == ["Ada"]


@needs_data
def test_another_recogniser_drops_in_and_nobody_is_lost(small, site):
    model, bundle = (
        other_recogniser(site.pipeline, site.folder / "other.onnx"),
        site.folder / "bundle",
    )
    before = hashlib.sha256(model.read_bytes()).digest()
    export("convert", "--onnx", f"recogniser={model}", "--bgr", "--data", small, "--out", bundle)
    assert hashlib.sha256(model.read_bytes()).digest() == before

    night = {"nir": scene(site.pipeline, HOPPER)["nir"]}
    cv2.imwrite(str(site.folder / "nir.png"), night["nir"])
    site.enrol("Ada", COLLINS)
    site.enrol("Ben", site.folder / "nir.png")
    site.command("bundle", "install", bundle)
    site.pipeline = Pipeline(site.config)
    visits = [scene(site.pipeline, COLLINS), night, scene(site.pipeline, COLLINS, dark=True)]
    assert [grants(site.play(filmed(visit))) for visit in visits] == [["Ada"], ["Ben"], ["Ada"]]
    with open_database(site.state) as database:
        rows = load_enrolled(database, site.config, site.pipeline)
    assert [len(row.faceprint[row.band]) for row in rows] == [WIDTH, WIDTH]


@needs_data
def test_a_conversion_that_loses_too_much_is_refused_and_leaves_nothing(
    small, tmp_path, monkeypatch
):
    monkeypatch.setattr(quantize_onnx, "int8_rows", lambda weight: int8_rows(weight, most=1))
    with pytest.raises(ModelError, match=r"detector loses \d+\.\d+ points.*limit is 0\.5"):
        convert(Order(small, tmp_path / "out", target=Target.X86), Bundle(TEST_MODELS))
    assert list(tmp_path.iterdir()) == []


class Judging(torch.nn.Module):
    """A ViT that finds everything live."""

    def forward(self, picture):
        features = picture.mean(dim=(2, 3))
        return features[:, :1] + 9, features


def test_a_users_vit_that_is_no_good_even_in_float_is_refused(tmp_path, pipeline):
    for medium in (None, "print"):
        save_showings(pipeline, tmp_path / f"liveness/one/{medium or 'live'}", 2, medium)
    (tmp_path / "vit.onnx").write_bytes(to_onnx(Judging(), sources.USUAL_FEED))
    with pytest.raises(ModelError, match="already scores 50%"):
        convert(
            Order(tmp_path, tmp_path / "out", own={"vit": tmp_path / "vit.onnx"}),
            Bundle(TEST_MODELS),
        )


@needs_data
def test_a_build_that_does_its_task_with_other_numbers_is_refused(small, tmp_path, monkeypatch):
    honest = LiteRtSession.run
    monkeypatch.setattr(
        LiteRtSession, "run", lambda s, x: [-y if y.shape == (1, 128) else y for y in honest(s, x)]
    )
    with pytest.raises(ModelError, match="recogniser differs from float by"):
        convert(Order(small, tmp_path / "out", target=Target.X86), Bundle(TEST_MODELS))


@pytest.mark.parametrize("role", NEURAL_ROLES)
def test_a_file_of_the_wrong_kind_is_refused_with_what_is_needed(tmp_path, role):
    wrong = tmp_path / "wrong.onnx"
    wrong.write_bytes(
        to_onnx(torch.nn.Conv2d(3, 8, 1), Input(shape=[1, 3, 112, 112], channels="rgb"))
    )
    for path in (wrong, COLLINS):
        with pytest.raises(InputError, match=f"{role} .*must take"):
            sources.from_file(role, path, Bundle(TEST_MODELS), sources.USUAL_FEED)


def test_a_quantized_file_is_refused():
    bundle = Bundle(TEST_MODELS)
    with pytest.raises(InputError, match="quantized already"):
        sources.from_file("vit", bundle.path("vit"), bundle, sources.USUAL_FEED)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "Nothing to convert"),
        (["--onnx", "x.onnx"], "ROLE=FILE"),
        (["--onnx", "vit=absent"], "absent"),
    ],
)
def test_bad_usage_is_explained(tmp_path, options, expected):
    refusal = export_command(
        "convert", "--data", tmp_path, "--out", tmp_path / "out", *options, status=2
    )
    assert expected in refusal.stderr
