"""`nightgate bundle`."""

import errno
import itertools
import os

import pytest
from support.acting import filmed, scene
from support.bundles import copy_bundle
from support.site import grants, reasons

from edge.bundle.loader import Bundle
from edge.errors import StoreError
from edge.operations import bundles
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS, HOPPER


def named(site, target):
    return copy_bundle(site.folder / target, lambda manifest: manifest.update(target=target))


def in_use(site):
    bundle = Bundle.of(site.config)
    bundle.files()
    return bundle.manifest.target


def test_install_and_roll_back_and_forth(site):
    site.enrol("Ada", COLLINS)
    assert "none to go back to" in site.refusal("bundle", "rollback")
    site.command("bundle", "install", named(site, "pi4"))
    assert "for target pi4" in site.command("bundle", "show").stdout
    site.command("bundle", "rollback")
    assert in_use(site) == "any"
    for folder in (named(site, "pi5"), named(site, "x86"), site.folder / "x86"):
        bundles.install(site.config, folder)
    assert (in_use(site), len(list((site.state / "bundles").glob("*/manifest.json")))) == ("x86", 2)
    bundles.roll_back(site.config)
    assert in_use(site) == "pi5"
    site.pipeline = Pipeline(site.config)
    assert grants(site.play(filmed(scene(site.pipeline, COLLINS)))) == ["Ada"]
    assert reasons(site.events(), "audit").count("bundle_installed") == 3


@pytest.mark.parametrize("file", ["vit.onnx", "vit.int8.tflite", "manifest.json"])
def test_a_damaged_bundle_changes_nothing(site, file):
    damaged = named(site, "pi4") / file
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert file in site.refusal("bundle", "install", damaged.parent)
    assert not (site.state / "bundles").exists()


def test_one_that_cannot_run_here_is_not_installed(site):
    jetson = copy_bundle(site.folder / "jetson", lambda manifest: manifest.update(runtime="cuda"))
    assert "did not load CUDA" in site.refusal("bundle", "install", jetson)
    assert in_use(site) == "any"


def test_wherever_the_disk_fails_a_whole_bundle_is_in_use(site, monkeypatch):
    monkeypatch.setattr(bundles, "Pipeline", lambda _: None)
    bundles.install(site.config, named(site, "old"))
    for fails_at in range(1, 15):
        before, calls = in_use(site), itertools.count(1)

        def fsync(_, calls=calls, fails_at=fails_at):
            if next(calls) == fails_at:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            bundles.install(site.config, named(site, f"new{fails_at}"))
        except StoreError:
            assert in_use(site) in (before, f"new{fails_at}")
        else:
            assert in_use(site) == f"new{fails_at}"
    assert in_use(site) == "new14"


def test_a_configured_bundle_is_not_overridden_in_silence(site):
    site.configure(f'[models]\nbundle = "{named(site, "pi4")}"')
    assert "Remove the key" in site.refusal("bundle", "install", site.folder / "pi4")


def test_no_command_remakes_the_templates_under_a_daemon_that_runs_the_old_models(site):
    def other_models(manifest):
        manifest["models"]["hallucination"]["input"]["high"] = 1.001

    def frames():
        bundles.install(site.config, copy_bundle(site.folder / "new", other_models))
        assert "Restart it" in site.refusal("people", "add", "Ben", HOPPER)
        yield from filmed(scene(site.pipeline, COLLINS))

    site.enrol("Ada", COLLINS)
    assert grants(site.play(frames())) == ["Ada"]
    site.command("people", "add", "Ben", HOPPER)
