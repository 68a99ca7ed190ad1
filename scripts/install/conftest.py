"""Proofs of installation on whole systems. Run as root on Debian 12: pytest scripts/install -v

They need debootstrap, systemd-container, mosquitto, qemu-user-static, qemu-system-x86, fdisk,
dosfstools and mtools, about 10 GB of temporary files, and `make test-models`.
"""

import os
from functools import cache

import pytest
from support.acting import filmed, nobody, save, scene
from support.paths import BIN, TEST_MODELS
from support.site import run

from edge.config import Config, ModelsConfig, TerminalConfig
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS

os.environ["NIGHTGATE_MODELS"] = str(TEST_MODELS)


@pytest.fixture(scope="session")
def kits(tmp_path_factory):
    @cache
    def built(*words):
        folder = tmp_path_factory.mktemp("kit") / "kit"
        run(BIN / "nightgate", "kit", words[0], folder, *words[1:])
        return folder

    return built


@pytest.fixture(scope="session")
def debian(tmp_path_factory):
    """A clean root, with Python but neither pip nor python3-venv."""
    root = tmp_path_factory.mktemp("debian")
    root.chmod(0o755)
    run(
        "debootstrap",
        "--variant=minbase",
        "--include=python3,systemd-sysv,udev,dbus",
        "bookworm",
        root,
    )
    assert not [*root.glob("usr/lib/python3*/ensurepip"), *root.glob("usr/bin/pip*")]
    return root


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """A photo, and a simulated clip of the same person that ends on an empty scene."""
    folder = tmp_path_factory.mktemp("visit")
    config = Config(terminal=TerminalConfig(state=folder), models=ModelsConfig(folder=TEST_MODELS))
    moment = scene(Pipeline(config), COLLINS)
    save([*filmed(moment, 20), *nobody(moment, 40)], folder)
    (folder / "ada.jpg").write_bytes(COLLINS.read_bytes())
    folder.chmod(0o755)
    return folder


@pytest.fixture
def root(debian, visit, tmp_path):
    """A copy of the clean root, with the clip in /srv/visit."""
    run("cp", "-a", debian, tmp_path / "root")
    run("cp", "-a", visit, tmp_path / "root/srv/visit")
    yield tmp_path / "root"
    run("rm", "-rf", "--one-file-system", tmp_path)
