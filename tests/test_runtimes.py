"""The two formats, and the runtimes that run them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
from support.paths import DATA, needs_data
from support.site import access

from edge.bundle import loader, runtimes
from edge.bundle.loader import Bundle
from edge.bundle.manifest import NEURAL_ROLES
from edge.capture.photos import list_photos, read_photo
from edge.demo.visits import ENROLLED, SCRIPTS, act_out
from edge.errors import ModelError
from edge.pipeline import Pipeline


@pytest.fixture(scope="module")
def on_onnx(pipeline, models):
    return Pipeline(models.with_runtime("onnx"))


def decisions(site, pipelines, frames):
    found = []
    for site.pipeline in pipelines:
        found.append([(e["reason"], e["person"]) for e in access(site.play(frames))])
    return found


def test_litert_is_the_default_and_onnx_runtime_can_be_chosen(pipeline, on_onnx):
    for each, runtime in ((pipeline, "litert"), (on_onnx, "onnx")):
        assert {each.bundle.load(role).runtime for role in NEURAL_ROLES} == {runtime}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.label)
def test_simulated_visits_end_alike_in_both_formats(site, pipeline, on_onnx, script):
    site.enrol("Ada", ENROLLED)
    first, second = decisions(site, (pipeline, on_onnx), list(act_out(script, pipeline.detector)))
    assert first == second
    assert (first == [("match", "Ada")]) == script.should_open


@needs_data
def test_real_clips_end_alike_in_both_formats(site, pipeline, on_onnx):
    for camera in "bf":
        site.enrol(camera, list_photos(DATA / f"liveness/webcam-{camera}/live")[0])
    ends = set()
    for clip in sorted((DATA / "clips").iterdir()):
        frames = [{"vis": read_photo(path)} for path in list_photos(clip)]
        first, second = decisions(site, (pipeline, on_onnx), frames)
        assert first == second, clip.name
        ends.update(first)
    assert len(ends) >= 3


def test_two_threads_can_share_a_model(pipeline):
    crops = np.random.default_rng(0).integers(256, size=(24, 112, 112, 3), dtype=np.uint8)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(pipeline.embedder.hallucinate, crops))
    assert np.array_equal(together, list(map(pipeline.embedder.hallucinate, crops)))


def test_the_detector_takes_more_sizes_than_it_keeps(pipeline):
    portrait = read_photo(ENROLLED)
    widths = [*range(320, 513, 32)] * 2
    assert all(pipeline.detector.find(portrait[:260, :width], 300) for width in widths)


@pytest.mark.parametrize("role", NEURAL_ROLES)
def test_a_runtime_that_returns_garbage_is_not_used(models, monkeypatch, role):
    honest = runtimes.LiteRtSession.run
    monkeypatch.setattr(runtimes.LiteRtSession, "run", lambda *a: [x / 2 for x in honest(*a)])
    with pytest.raises(ModelError, match=r"On litert.*known-answer"):
        Bundle.of(models).load(role)


def test_a_shifted_verdict_alone_fails_the_vits_known_answer(models, monkeypatch):
    honest = runtimes.LiteRtSession.run
    monkeypatch.setattr(
        runtimes.LiteRtSession, "run", lambda *a: [honest(*a)[0] + 1, honest(*a)[1]]
    )
    with pytest.raises(ModelError, match="known-answer"):
        Bundle.of(models).load("vit")


@pytest.mark.parametrize("library", [None, runtimes.OLD_LITERT])
def test_without_a_litert_that_can_run_the_bundle_onnx_runtime_does(models, monkeypatch, library):
    monkeypatch.setattr(loader, "installed_litert", lambda: library)
    assert {Bundle.of(models).load(role).runtime for role in NEURAL_ROLES} == {"onnx"}
    with pytest.raises(ModelError, match="Install ai-edge-litert"):
        Bundle.of(models.with_runtime("litert")).load("recogniser")


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("offered", [False, True])
@pytest.mark.parametrize("runtime", ["cuda", "tensorrt"])
def test_a_gpu_that_did_not_load_is_an_error_and_no_quiet_fallback(
    models, monkeypatch, runtime, offered
):
    if offered:
        providers = ["TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    bundle = Bundle.of(models.with_runtime(runtime))
    assert bundle.load("vit").runtime == "litert"
    with pytest.raises(ModelError, match=r"did not load \w+ExecutionProvider"):
        bundle.load("recogniser")


def test_bench_times_every_stage_beside_the_baseline(site):
    rows = [
        line.split(" | ") for line in site.command("bench", "--rounds=1").stdout.splitlines()[4:]
    ]
    assert len(rows) == 13
    assert rows[0][-1] == "1.00 |"
    assert all(float(row[1]) > 0 for row in rows[:-1])
    assert not site.state.exists()
