"""What a user installs: the wheel and a git URL, outside the checkout and without torch."""

import shutil
import sys

import PIL.Image
import pytest
from support.paths import ROOT
from support.site import run


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "nightgate"
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "runs")
    )
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in ("init", "add .", "commit --no-gpg-sign -m test"):
        run(*git, *step.split())
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_runs_the_demo(way, source, programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NIGHTGATE_STATE", str(tmp_path / "state"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = programs / "pip"
    run(pip, "uninstall", "--yes", "nightgate")
    if way == "wheel":
        run(pip, "wheel", "--no-deps", source)
    package = next(tmp_path.glob("*.whl")) if way == "wheel" else f"git+file://{source}"
    run(pip, "install", "--no-compile", package)
    run(pip, "show", "torch", status=1)

    shown = run(programs / "nightgate", "demo").stdout
    assert "5 of 5 visits ended as they should" in shown
    assert shown.count("A0 01 01 A2 (on)") == 2
    assert PIL.Image.open(tmp_path / "nightgate-demo.png").width > 1000
    assert not (tmp_path / "state").exists()

    training = run(programs / "nightgate-export", "train", "--data", ".", "--out", "run", status=2)
    assert "pip install '.[train]'" in training.stderr
