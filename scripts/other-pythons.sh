#!/bin/sh
# Installs the terminal alone under each Python that is named, and runs its tests there.
# Usage: scripts/other-pythons.sh python3.10 python3.13
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- python3.10 python3.13
make --silent test-models mosquitto
export PATH="$PATH:/usr/sbin"

for python in "$@"; do
    venv=build/python-$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    [ -d "$venv" ] || "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --editable . hypothesis pytest
    NIGHTGATE_MODELS=.test-models "$venv/bin/nightgate" demo --picture "$venv/demo.png" | tail -n 1
    # Those that need no training library.
    "$venv/bin/pytest" -q tests/test_runtimes.py tests/test_install_bundle.py tests/test_daemon.py \
        tests/test_people.py tests/test_store.py tests/test_matching.py tests/test_calibration.py
done
