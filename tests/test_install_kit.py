"""`nightgate kit`. scripts/install builds whole kits and installs them."""

import zipfile

import pytest
from support.paths import ROOT

from edge.operations import kit


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return kit.build_wheel(None, folder, folder)


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    renamed = {"models": "nightgate_models", "systemd": "nightgate_systemd"}
    expected = {
        f"{renamed.get(top, top)}/{path.relative_to(ROOT / top)}"
        for top in ("edge", "export", "firmware_bridge", *renamed)
        for path in (ROOT / top).rglob("[!.]*")
        if path.is_file() and path.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("system", kit.TARGETS)
def test_every_dependency_has_a_wheel_for_each_board(system, wheel):
    pinned = dict(line.split("==") for line in kit.resolve(wheel, system, "aarch64"))
    assert pinned["numpy"] == kit.TARGETS[system].numpy
    assert {"gpiod", "libosdp", "onnxruntime"} <= pinned.keys()
    assert "torch" not in pinned


def test_a_gpu_runtime_takes_the_place_of_the_usual_one(wheel, tmp_path):
    added = tmp_path / "onnxruntime_gpu-1.23.0-cp310-cp310-linux_aarch64.whl"
    with zipfile.ZipFile(added, "w") as archive:
        metadata = "Metadata-Version: 2.1\nName: onnxruntime-gpu\nVersion: 1.23.0\n"
        archive.writestr("onnxruntime_gpu-1.23.0.dist-info/METADATA", metadata)
    pinned = kit.resolve(wheel, "jetpack6", "aarch64", [added])
    assert [line for line in pinned if "onnxruntime" in line] == [
        f"onnxruntime-gpu @ {added.as_uri()}"
    ]


def test_a_kit_is_made_whole_or_not_at_all(site):
    assert "exists. Delete it" in site.refusal("kit", "trixie", site.folder)
    (empty := site.folder / "empty").mkdir()
    assert "no kit was made" in site.refusal("kit", "trixie", empty / "kit", "--source", empty)
    assert not any(empty.iterdir())
