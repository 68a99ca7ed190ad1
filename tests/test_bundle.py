import http.server
import os
import shutil
import threading

import cv2
import numpy as np
import onnx
import pytest
from support.bundles import copy_bundle
from support.paths import TEST_MODELS

from edge.bundle.loader import Bundle
from edge.bundle.rewrites import rewrite
from edge.capture.photos import read_photo
from edge.errors import ModelError
from edge.matching.embed import unit_length
from edge.simulate.people import COLLINS, HOPPER


@pytest.mark.parametrize("portrait", [COLLINS, HOPPER])
def test_the_int8_recogniser_agrees_with_opencv(pipeline, portrait):
    template = pipeline.template(read_photo(portrait), "")
    theirs = cv2.FaceRecognizerSF.create(str(pipeline.bundle.path("recogniser")), "")
    ours = pipeline.embedder.probe({"vis": template.crop})["vis"]
    assert ours @ unit_length(theirs.feature(template.crop)[0]) > 0.985


@pytest.mark.parametrize("role", ["vit", "hallucination", "recogniser"])
def test_the_networks_run_on_eight_bit_weights(pipeline, role):
    content = rewrite(pipeline.bundle.content(role), pipeline.bundle.manifest.models[role], "onnx")
    weights = [
        onnx.numpy_helper.to_array(w) for w in onnx.load_from_string(content).graph.initializer
    ]
    assert sum(w.size for w in weights if w.dtype == np.int8) > sum(w.size for w in weights) / 2


def test_a_wrong_hash_names_the_file(site):
    models = shutil.copytree(TEST_MODELS, site.folder / "models")
    damaged = next(models.glob("*yunet*"))
    damaged.write_bytes(damaged.read_bytes()[:-1])
    environment = os.environ | {"NIGHTGATE_MODELS": str(models)}
    done = site.command("inspect", "--vis", COLLINS, status=2, env=environment)
    assert done.stderr.startswith(f"Error: {damaged} has the wrong SHA-256 hash")
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("role", ["detector", "vit", "hallucination", "recogniser", "low_rank"])
def test_a_model_that_gives_other_answers_does_not_load(tmp_path, role):
    def negate(manifest):
        entry = manifest["models"][role]
        for each in (entry, *entry.get("builds", {}).values()):
            each["answer"] = [-x for x in each["answer"]]

    with pytest.raises(ModelError, match="failed its known-answer test"):
        Bundle(TEST_MODELS, copy_bundle(tmp_path / "bundle", negate)).load(role)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda m: m.update(format_version=2), "format_version"),
        (lambda m: m["models"].pop("vit"), "these models are missing: vit"),
        (lambda m: m["models"]["vit"].update(file="../vit.onnx"), r"models\.vit\.file"),
        (lambda m: m["models"]["recogniser"].update(sha256="0" * 64), "another recogniser"),
        (lambda m: m["thresholds"].update(live_from=0.01), "live_from"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, edit, expected):
    with pytest.raises(ModelError, match=expected):
        Bundle(TEST_MODELS, copy_bundle(tmp_path / "bundle", edit))


class Hub(http.server.BaseHTTPRequestHandler):
    """Answers as Hugging Face does, with whatever `server.files` holds."""

    def do_HEAD(self):
        content = self.server.files.get(self.path.rpartition("/")[2], b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", f'"{len(content)}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(site):
    """The files that a local hub serves, and a first use that needs them."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in TEST_MODELS.iterdir()}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HOME": str(site.folder),
            "NIGHTGATE_MODELS": str(site.folder / "models"),
        }

        def first_use(status):
            return site.command("inspect", "--vis", COLLINS, status=status, env=environment).stderr

        yield server.files, first_use
        server.shutdown()


def test_first_use_downloads_the_models_once(site, hub):
    files, first_use = hub
    assert "Downloading" in first_use(0)
    assert {path.name: path.read_bytes() for path in (site.folder / "models").iterdir()} == files
    files.clear()
    assert first_use(0) == ""


@pytest.mark.parametrize(
    ("content", "expected"), [(b"other", "pinned SHA-256"), (b"", "not serve")]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(site, hub, content, expected):
    files, first_use = hub
    files.update(dict.fromkeys(files, content))
    message = first_use(2)
    assert expected in message
    assert "NIGHTGATE_MODELS" in message
    assert list((site.folder / "models").iterdir()) == []
