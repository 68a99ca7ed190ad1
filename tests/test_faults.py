"""Each script in scripts/faults, run small. docs/reliability.md has the full runs."""

import subprocess
import sys

import pytest
from support.paths import ROOT
from support.site import run


def script(name, *options):
    return run(sys.executable, ROOT / f"scripts/faults/{name}.py", *options).stdout


def can_mount():
    probe = "unshare --mount true && losetup --find && command -v mkfs.ext4"
    return subprocess.run(probe, shell=True, capture_output=True).returncode == 0


def test_a_kill_in_each_kind_of_work_loses_nothing():
    assert script("kills", "--each=1").count("'kills': 1,") == 6


@pytest.mark.skipif(not can_mount(), reason="it needs root, and a loop device")
def test_a_start_on_a_full_disk_admits_obeys_and_leaves_the_gallery_intact():
    assert script("disk", "--cases=1").startswith("full, at a start after being stopped")


def test_a_damaged_store_or_a_lost_key_denies_and_is_left_alone():
    assert script("damage", "--pages=2", "--running=1").count(": refused") == 9


def test_an_exception_a_nan_or_a_stall_in_any_stage_denies():
    assert "20 stages" in script("stages", "--sleep=0")


def test_the_parsers_take_or_refuse_whatever_they_get():
    assert script("fuzz", "--inputs=60").count(": 60 inputs") == 13
