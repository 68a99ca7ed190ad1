"""`nightgate run` as a process, on recordings played in real time."""

import shutil
import signal
import time

import pytest
from support.acting import filmed, nobody, only, save, scene
from support.peers import OFF, ON, wait_until
from support.site import grants, json_lines, reasons

from edge.operations.arming import arm_by_force
from edge.operations.people import remove_person
from edge.simulate.people import COLLINS


def fit_cameras(site, moments, folder="frames"):
    save(moments, site.folder / folder)
    for band in moments[0]:
        site.configure(
            f'[cameras.{band}]\ndriver = "recording"\npath = "{folder}/{band}"\nloop = true'
        )


@pytest.fixture
def ada(site):
    arm_by_force(site.config)
    return only("vis", scene(site.pipeline, COLLINS))


def test_people_added_and_removed_count_within_a_second(site, ada, board):
    fit_cameras(site, filmed(ada, 15) + nobody(ada))
    with site.process("run"):
        wait_until(lambda: "unknown_person" in reasons(site.events()))
        assert "already running" in site.refusal("replay", "--vis", site.folder / "frames/vis")
        site.enrol("Ada", COLLINS)
        wait_until(lambda: grants(site.events()))
        remove_person(site.config, "Ada")
        time.sleep(1)
        pulses, seen = board.commands.count(ON), len(site.events())
        wait_until(lambda: reasons(site.events()[seen:]).count("unknown_person") == 2)
    assert board.commands.count(ON) == pulses > 0


@pytest.mark.parametrize("names", ["TERM", "QUIT", "TSTP TERM", "TERM TERM HUP TERM"])
def test_stopping_in_mid_pulse_locks_the_door(site, ada, board, names):
    site.file.write_text(site.file.read_text().replace("unlock_s = 0.3", "unlock_s = 30"))
    site.enrol("Ada", COLLINS)
    fit_cameras(site, filmed(ada))
    with site.process("run") as daemon:
        wait_until(lambda: ON in board.commands)
        for name in names.split():
            daemon.send_signal(signal.Signals[f"SIG{name}"])
            time.sleep(0.01)
        assert daemon.wait(10) == 0
    assert board.commands == [OFF, ON, OFF]


def test_a_lost_camera_is_a_fault_and_never_one_band_less(site, ada, board):
    fit_cameras(site, filmed(scene(site.pipeline, COLLINS)))
    with site.process("run"):
        wait_until(lambda: reasons(site.events()))
        (site.folder / "frames/nir").rename(site.folder / "unplugged")
        wait_until(lambda: "camera_nir" in reasons(site.events(), "fault"))
        site.enrol("Ada", COLLINS)
        wait_until(lambda: "no_frames" in reasons(site.events(), "fault"))
        assert board.commands == [OFF]
        (site.folder / "unplugged").rename(site.folder / "frames/nir")
        wait_until(lambda: ON in board.commands)


def test_a_changed_camera_disarms_and_raises_a_fault(site, ada, board):
    site.enrol("Ada", COLLINS)
    fit_cameras(site, filmed(ada))
    with site.process("run"):
        wait_until(lambda: ON in board.commands)
    shutil.move(site.folder / "frames", site.folder / "other")
    site.file.write_text(site.file.read_text().replace("frames/", "other/"))
    with site.process("run"):
        wait_until(lambda: len(grants(site.events())) == 2)
    assert reasons(site.events(), "fault") == ["camera_changed"]
    assert board.commands.count(ON) == 1


def test_it_does_not_start_without_its_cameras(site):
    assert "No camera is configured" in site.refusal("run")
    site.configure('[cameras.nir]\ndriver = "v4l2"\npath = "absent"')
    assert "absent or not allowed" in site.refusal("run")


def test_status_lockdown_and_a_reload_reach_the_running_terminal(site, ada, board):
    site.file.write_text(site.file.read_text().replace("unlock_s = 0.3", "unlock_s = 30"))
    fit_cameras(site, nobody(ada, 2))
    assert "No terminal is running" in site.refusal("status")
    with site.process("run") as daemon:
        wait_until((site.state / "control.sock").exists)
        site.command("door", "unlock")
        good = site.file.read_text()
        site.configure('[mqtt]\nhost = "127.0.0.1"\nport = 1\nca_file = "absent"')
        daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: "reload" in reasons(site.events(), "fault"))
        assert "FAULT      reload: " in site.command("status").stdout
        site.file.write_text(f'{good}[clock]\nzone = "Asia/Tokyo"\n')
        daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: "reload" in reasons(site.events(), "recovery"))
        assert board.commands == [OFF, ON]
        site.command("door", "unlock")
        site.command("door", "lockdown")
        wait_until(lambda: board.commands[-1] == OFF, seconds=15)
        (now,) = json_lines(site.command("status", "--json"))
        assert (now["time_zone"], now["latches"]) == ("Asia/Tokyo", ["lockdown"])
        assert now["armed"]["vis"] == "forced"
        assert "is no longer locked down" in site.command("door", "release").stdout
