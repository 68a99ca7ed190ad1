"""A kit that `nightgate kit` built, and unpacking it into a virtual environment."""

from __future__ import annotations

import compileall
import hashlib
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

from edge.errors import InputError

from .system import System

MANIFEST = "kit.json"
# Bytes 18 and 19 of an ELF file.
MACHINES = {b"\xb7\0": "aarch64", b"\x3e\0": "x86_64"}
PROGRAMS = {"nightgate": "launcher", "provision": "provision", "uninstall": "installer"}
PROGRAM = """#!{python} -I
from nightgate_systemd.{module} import main

if __name__ == "__main__":
    main()
"""


class Kit:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            self.version, self.system = manifest["version"], manifest["system"]
            self.python, self.machine = f"python{manifest['python']}", manifest["machine"]
            self.hashes: dict[str, str] = manifest["files"]
        except (OSError, ValueError, KeyError) as error:
            raise InputError(
                f"Cannot read {folder / MANIFEST} ({error}). Copy the kit again."
            ) from error

    @property
    def is_for_jetson(self) -> bool:
        return str(self.system).startswith("jetpack")

    def check(self, system: System) -> None:
        """Raises unless the kit is whole, and is for that system."""
        python = system.root / "usr/bin" / self.python
        if not python.is_file():
            raise InputError(
                f"This kit is for {self.system}, which has {self.python}, but there is no "
                f"{python}. Build a kit for the board's own system."
            )
        with python.open("rb") as file:
            machine = MACHINES.get(file.read(20)[18:], "a 32-bit or unknown processor")
        if machine != self.machine:
            raise InputError(
                f"This kit is for {self.machine}, but {python} is for {machine}. Use a 64-bit "
                "system, and name its processor in `nightgate kit --machine`."
            )
        for name, sha256 in self.hashes.items():
            path = self.folder / name
            if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
                raise InputError(f"{path} is missing or damaged. Copy the kit again.")

    def unpack(self, system: System, release: Path) -> None:
        """With neither venv nor pip: a board may lack them, and an image cannot run them."""
        packages = release / "lib" / self.python / "site-packages"
        for name in self.hashes:
            if name.endswith(".whl"):
                _unpack_wheel(self.folder / name, packages)
            else:
                (release / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.folder / name, release / name)
        # Bytecode suits any architecture, and each card's first boot is spared making it.
        if system.is_image and self.python == "python{}.{}".format(*sys.version_info):
            compileall.compile_dir(packages, ddir=system.inside(packages), quiet=2)
        shutil.copyfile(self.folder / MANIFEST, release / MANIFEST)
        # A Pi's own packages hold picamera2, which must match its libcamera.
        shared = "false" if self.is_for_jetson else "true"
        settings = f"home = /usr/bin\ninclude-system-site-packages = {shared}\n"
        (release / "pyvenv.cfg").write_text(settings)
        python = release / "bin/python"
        python.parent.mkdir()
        python.symlink_to(f"/usr/bin/{self.python}")
        for name, module in PROGRAMS.items():
            program = python.with_name(name)
            program.write_text(PROGRAM.format(python=system.inside(python), module=module))
            program.chmod(0o755)


def _unpack_wheel(wheel: Path, packages: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            member.filename = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", member.filename)
            if not member.is_dir():
                archive.extract(member, packages)
