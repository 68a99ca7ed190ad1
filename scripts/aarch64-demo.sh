#!/bin/sh
# Runs the demo on an emulated Cortex-A72, with Debian Bookworm's arm64 Python and NumPy 1.24.
# It shows that results are right on that architecture. Its times mean nothing.
# Needs qemu-user-static, and Debian's apt-get and dpkg-deb. Arguments go to `nightgate demo`.
set -eu
cd "$(dirname "$0")/.."
root=$PWD/build/aarch64

command -v qemu-aarch64-static >/dev/null || { echo "Install qemu-user-static first." >&2; exit 2; }

if [ ! -e "$root/ready" ]; then
    rm -rf "$root"
    mkdir -p "$root/apt/lists/partial" "$root/apt/archives/partial" "$root/proc"
    touch "$root/apt/status"
    # A package database of its own, so that the machine's is left alone.
    apt="apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
         -o Dir::State=$root/apt -o Dir::State::status=$root/apt/status -o Dir::Cache=$root/apt
         -o Debug::NoLocking=1 -o APT::Sandbox::User=$(id -un)"
    $apt update
    $apt install --yes --download-only --no-install-recommends python3.11 libstdc++6 >/dev/null
    for package in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    .venv/bin/python -c 'import tomli; print(*tomli.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
        > "$root/requirements.txt"
    platforms=$(for minor in $(seq 17 36); do echo "--platform manylinux_2_${minor}_aarch64"; done)
    .venv/bin/pip install --quiet --no-warn-conflicts --target "$root/packages" --only-binary :all: --python-version 3.11 \
        $platforms --platform manylinux2014_aarch64 --requirement "$root/requirements.txt" 'numpy==1.24.*'
    # ONNX Runtime reads this, and would find the host's.
    printf 'processor\t: 0\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n' \
        > "$root/proc/cpuinfo"
    touch "$root/ready"
fi

ln -sfn "$PWD/models" "$root/packages/nightgate_models"
export PYTHONHOME="$root/usr" PYTHONPATH="$PWD:$root/packages"
export NIGHTGATE_MODELS="${NIGHTGATE_MODELS:-$PWD/.test-models}"
exec qemu-aarch64-static -cpu cortex-a72 -L "$root" "$root/usr/bin/python3.11" -c '
import platform, numpy
print(platform.machine(), "with NumPy", numpy.__version__)
# An emulated frame takes longer than a real one may, and the store is read less often.
from edge.daemon import conditions, roster, terminal
terminal.DEADLINE_S = roster.MAX_AGE_S = conditions.MAX_AGE_S = 600
from edge.cli.app import main
main()' demo --picture "$root/demo.png" "$@"
