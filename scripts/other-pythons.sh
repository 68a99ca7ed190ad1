#!/bin/sh
# Installs the terminal alone under each Python that is named, and runs its tests there.
# Usage: scripts/other-pythons.sh python3.10 python3.13
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- python3.10 python3.13
make --silent test-models peers
export PATH="$PATH:/usr/sbin"

for python in "$@"; do
    venv=build/python-$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    [ -d "$venv" ] || "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --editable '.[gpio,osdp]' hypothesis jsonschema pymodbus pytest
    NIGHTGATE_MODELS=.test-models "$venv/bin/nightgate" demo --picture "$venv/demo.png" | tail -n 1
    # The quicker ones of those that need no training library.
    (cd tests && "../$venv/bin/pytest" -q test_runtimes.py test_daemon.py test_people.py test_store.py \
        test_matching.py test_door*.py test_rules.py test_admission.py test_boards*.py test_osdp.py \
        test_fleet*.py test_import*.py test_backup.py test_privacy*.py test_history.py \
        test_console.py test_config.py test_doctor.py test_camera_drivers.py test_old_formats.py)
done
