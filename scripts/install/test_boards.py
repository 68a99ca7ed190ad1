"""Kits for the three aarch64 systems."""

import email
import zipfile

import pytest
from machines import CLEAN
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from support.site import run

from edge.operations.kit import EXTRAS, TARGETS

# ONNX Runtime reads this.
CORTEX_A72 = (
    "processor\t: 0\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n"
    "CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n"
)


@pytest.mark.parametrize("system", TARGETS)
def test_the_kit_holds_every_dependency(system, kits):
    """By each wheel's own metadata, and not by the resolver that chose them."""
    python, wheels = TARGETS[system].python, {}
    for path in kits(system).glob("wheels/*"):
        name, version, _, tags = parse_wheel_filename(path.name)
        assert all(tag.platform == "any" or tag.platform.endswith("_aarch64") for tag in tags)
        (metadata,) = (p for p in zipfile.Path(path).iterdir() if p.name.endswith(".dist-info"))
        needs = email.message_from_bytes((metadata / "METADATA").read_bytes())
        wheels[name] = version, needs.get_all("Requires-Dist", [])
    board = {
        "python_version": python,
        "python_full_version": f"{python}.5",
        "platform_machine": "aarch64",
    }
    wanted, used = [Requirement(f"nightgate[{EXTRAS}]")], set()
    for requirement in wanted:
        name = canonicalize_name(requirement.name)
        version, needs = wheels[name]
        assert version in requirement.specifier
        used.add(name)
        extras = [board | {"extra": extra} for extra in ("", *requirement.extras)]
        for need in map(Requirement, needs):
            if need not in wanted and (not need.marker or any(map(need.marker.evaluate, extras))):
                wanted.append(need)
    assert used == set(wheels) >= {"gpiod", "libosdp"}


@pytest.mark.parametrize("system", ["bookworm", "trixie"])
def test_an_arm_image_runs_the_models_under_emulation(system, kits, tmp_path):
    image = tmp_path / "image"
    options = ("--foreign", "--arch=arm64", "--variant=minbase", "--include=python3,libstdc++6")
    run("debootstrap", *options, system, image)
    for package in image.glob("var/cache/apt/archives/*.deb"):
        unpack = 'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink -C "$1"'
        run("sh", "-c", unpack, package, image)
    run("unshare", "--net", "python3", "-IS", kits(system) / "install.py", "--root", image)
    run("cp", "/usr/bin/qemu-aarch64-static", image / "qemu")
    # In a container, debootstrap leaves a link to the host's.
    run("rm", "-d", image / "proc")
    (image / "proc").mkdir()
    (image / "proc/cpuinfo").write_text(CORTEX_A72)
    programs = "/opt/nightgate/current/bin"
    python = (
        *CLEAN,
        "HOME=/",
        "NIGHTGATE_STATE=/tmp",
        "chroot",
        image,
        "/qemu",
        "-cpu",
        "cortex-a72",
    )
    python += (f"{programs}/python", "-I")
    run(*python, "-c", "import edge.daemon.run, gpiod, osdp, pillow_heif")
    shown = run(*python, f"{programs}/nightgate", "bundle", "show").stdout
    assert shown.count("known answer passed") == shown.count("\n") - 1 >= 5
