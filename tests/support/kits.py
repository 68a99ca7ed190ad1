"""Kits to install: a tiny one, and any kit changed into a later release."""

import hashlib
import json
import shutil
import zipfile

from support.paths import ROOT

AARCH64_PROGRAM = b"\x7fELF".ljust(18, b"\0") + b"\xb7\0"


def blank_image(root, python="python3.11", program=AARCH64_PROGRAM):
    """As much of a board's system as the installer looks at."""
    for folder in ("usr/bin", "etc", "var/lib", "boot/firmware"):
        (root / folder).mkdir(parents=True)
    (root / "usr/bin" / python).write_bytes(program)
    return root


def tiny_kit(folder, version="1.0", system="bookworm"):
    """The real installer and units, with none of the libraries."""
    (folder / "wheels").mkdir(parents=True)
    with zipfile.ZipFile(folder / f"wheels/nightgate-{version}-py3-none-any.whl", "w") as wheel:
        for path in (ROOT / "systemd").glob("*.*"):
            wheel.write(path, f"nightgate_systemd/{path.name}")
        for name in ("edge/__init__.py", "edge/errors.py", "edge/files.py"):
            wheel.write(ROOT / name, name)
        wheel.writestr(f"nightgate-{version}.data/platlib/placed.py", "")
    shutil.copy(ROOT / "systemd/kit_script.py", folder / "install.py")
    _seal(folder, {"version": version, "system": system, "machine": "aarch64", "python": "3.11"})
    return folder


def later_release(kit, folder, version, appended):
    """A copy of the kit, with text appended to files of Nightgate's wheel, or put in new ones."""
    shutil.copytree(kit, folder)
    (path,) = folder.glob("wheels/nightgate-*.whl")
    with zipfile.ZipFile(path) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    for name, text in appended.items():
        files[name] = files.get(name, b"") + text.encode()
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    _seal(folder, json.loads((kit / "kit.json").read_text()) | {"version": version})
    return folder


def _seal(folder, manifest):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name != "kit.json"]
    hashes = {str(p.relative_to(folder)): hashlib.sha256(p.read_bytes()).hexdigest() for p in paths}
    (folder / "kit.json").write_text(json.dumps(manifest | {"files": hashes}))
