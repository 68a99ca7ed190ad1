"""Building an offline kit: all that a board with no network needs to install Nightgate."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import logging
import os
import platform
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.bundle.loader import Bundle
from edge.config import Config
from edge.errors import InputError
from edge.files import SCRATCH_PREFIX

log = logging.getLogger(__name__)

CHECKOUT = Path(__file__).resolve().parents[2]
EXTRAS = "gpio,osdp"


@dataclass(frozen=True)
class Target:
    codename: str
    python: str
    glibc: int
    # The system's own version: apt's picamera2 and its helpers break beside another major one.
    numpy: str


TARGETS = {
    "bookworm": Target("bookworm", "3.11", 36, "1.24.2"),
    # It has glibc 2.41. The resolver's names end at 2.40.
    "trixie": Target("trixie", "3.13", 40, "2.2.4"),
    # Its own NumPy is too old, and NVIDIA's wheels are built for NumPy 1.
    "jetpack6": Target("jammy", "3.10", 35, "1.26.4"),
}


def this_system() -> str:
    codename = platform.freedesktop_os_release().get("VERSION_CODENAME")
    for name, target in TARGETS.items():
        if target.codename == codename:
            return name
    raise InputError(f"This system ({codename}) is none of {', '.join(TARGETS)}. Name one of them.")


def build(
    config: Config,
    system: str,
    machine: str,
    folder: Path,
    source: str | None = None,
    additions: Sequence[Path] = (),
) -> None:
    """Writes `folder` whole or not at all. It carries `[models] bundle`, if that is set."""
    if os.path.lexists(folder):
        raise InputError(f"{folder} exists. Delete it, or name another folder.")
    if not importlib.util.find_spec("uv"):
        raise InputError("Building a kit needs uv. Run `pip install uv` first.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=SCRATCH_PREFIX) as scratch:
        kit = Path(scratch, "kit").absolute()
        _add_models(config, kit)
        wheel = build_wheel(source, kit / "wheels", kit.parent)
        log.info("Fetching wheels for %s on %s", system, machine)
        _fetch(resolve(wheel, system, machine, additions), system, machine, wheel.parent)
        (kit / "install.py").write_bytes(
            zipfile.Path(wheel, "nightgate_systemd/kit_script.py").read_bytes()
        )
        manifest = {
            "version": wheel.name.split("-")[1],
            "system": system,
            "machine": machine,
            "python": TARGETS[system].python,
            "files": _hashes(kit),
        }
        (kit / "kit.json").write_text(json.dumps(manifest, indent=1))
        kit.rename(folder)


def resolve(wheel: Path, system: str, machine: str, additions: Sequence[Path] = ()) -> list[str]:
    """Every wheel that the board needs beside Nightgate's own.

    pip cannot do this: it applies each dependency's conditions to the Python that runs it.
    """
    target = TARGETS[system]
    wanted = [f"nightgate[{EXTRAS}] @ {wheel.as_uri()}", f"numpy=={target.numpy}"]
    wanted += [f"{path.name.split('-')[0]} @ {path.resolve().as_uri()}" for path in additions]
    # The two builds of ONNX Runtime have the same files.
    replaced = ["onnxruntime" for path in additions if path.name.startswith("onnxruntime_gpu-")]
    pinned = _python(
        *("uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate"),
        *(f"--no-emit-package={name}" for name in ("nightgate", *replaced)),
        "--only-binary=:all:",
        f"--python={sys.executable}",
        f"--python-version={target.python}",
        f"--python-platform={machine}-manylinux_2_{target.glibc}",
        given="\n".join(wanted),
    )
    return pinned.splitlines()


def _add_models(config: Config, kit: Path) -> None:
    bundle = Bundle(config.models.folder, config.models.bundle)
    files = {
        f"models/{entry.file}": bundle.content(role)
        for role, entry in bundle.manifest.models.items()
        if entry.hub_repo
    }
    if config.models.bundle:
        files |= {f"bundle/{name}": content for name, content in bundle.files().items()}
    for name, content in files.items():
        (kit / name).parent.mkdir(parents=True, exist_ok=True)
        (kit / name).write_bytes(content)


def build_wheel(source: str | None, wheels: Path, scratch: Path) -> Path:
    if source is None and not (CHECKOUT / "pyproject.toml").exists():
        raise InputError("Name Nightgate's checkout, wheel or git URL with --source.")
    log.info("Building Nightgate's wheel")
    # A checkout's own build folder keeps files that have since been deleted, and they would ship.
    settings = scratch / "setup.cfg"
    settings.write_text(f"[build]\nbuild_base={scratch}/build\n[egg_info]\negg_base={scratch}\n")
    # pip would take a bare folder name for a package's.
    if source is None or Path(source).exists():
        source = str(Path(source or CHECKOUT).resolve())
    _python("pip", "wheel", "--no-deps", "-w", str(wheels), source, DIST_EXTRA_CONFIG=str(settings))
    for wheel in wheels.glob("nightgate-*.whl"):
        return wheel
    raise InputError(f"{source} is not Nightgate. Name its checkout, wheel or git URL.")


def _fetch(pinned: list[str], system: str, machine: str, wheels: Path) -> None:
    target = TARGETS[system]
    tags = ["manylinux2014", "linux", *(f"manylinux_2_{n}" for n in range(target.glibc, 4, -1))]
    _python(
        *("pip", "download", "--no-deps", "--only-binary=:all:", "-d", str(wheels)),
        f"--python-version={target.python}",
        # uv has chosen the versions, and by design it passes over upper limits on Python.
        "--ignore-requires-python",
        *(f"--platform={tag}_{machine}" for tag in tags),
        *pinned,
    )


def _hashes(kit: Path) -> dict[str, str]:
    return {
        path.relative_to(kit).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(kit.rglob("*"))
        if path.is_file()
    }


def _python(*words: str, given: str = "", **environment: str) -> str:
    command = [sys.executable, "-m", *words]
    done = subprocess.run(
        command, input=given, capture_output=True, text=True, env=os.environ | environment
    )
    if done.returncode:
        raise InputError(
            f"{words[0]} failed, so no kit was made. It needs to reach a package index.\n"
            + done.stderr.strip()
        )
    return done.stdout
