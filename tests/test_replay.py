"""The whole path, from simulated frames to a pseudo-terminal and a real broker."""

import pytest
from support.acting import filmed, save, scene
from support.peers import OFF, ON, wait_until
from support.site import access, grants, json_lines

from edge.operations.arming import arm_by_force
from edge.simulate.people import COLLINS


@pytest.fixture
def visit(site):
    site.enrol("Ada", COLLINS)
    return save(filmed(scene(site.pipeline, COLLINS), 6), site.folder)


def test_a_grant_pulses_the_relay_and_reaches_the_broker(site, visit, board, broker):
    heard = broker.subscribe()
    assert "armed (forced)" in site.command("arm", "--force").stdout
    (event,) = json_lines(site.command("replay", *visit))
    assert board.commands == [OFF, ON, OFF]
    expected = {"type": "access", "decision": "granted", "person": "Ada", "unlocked": True}
    assert event.items() >= (expected | {"replayed": True, "mode": "both"}).items()
    assert wait_until(lambda: access(heard)) == [event | {"topic": "nightgate/north-gate/event"}]
    assert json_lines(site.command("events", "--json", "--last", "1")) == [event]
    log = site.command("events").stdout.splitlines()
    assert "both nir vis, forced" in log[-2]
    assert "Ada, mode both, unlocked" in log[-1]
    assert log[-1].endswith("replayed")


def test_unarmed_it_reports_the_grant_and_stays_locked(site, visit, board):
    assert "Nothing was armed" in site.refusal("arm")
    site.command("arm", "--force")
    site.command("disarm", "BOTH")
    (event,) = json_lines(site.command("replay", *visit))
    assert (event["decision"], event["unlocked"]) == ("granted", False)
    assert board.commands == [OFF]


def test_with_no_broker_the_door_works_and_events_wait(site, visit, board, broker):
    broker.close()
    arm_by_force(site.config)
    done = site.command("replay", *visit)
    assert board.commands == [OFF, ON, OFF]
    (message,) = done.stderr.splitlines()
    assert f"127.0.0.1:{broker.port} cannot be reached" in message
    broker.start()
    heard = broker.subscribe()
    later = site.command("replay", *visit)
    wait_until(lambda: len(grants(heard)) == 2)
    assert [e["id"] for e in access(heard)] == [
        e["id"] for d in (done, later) for e in access(json_lines(d))
    ]


def test_an_absent_port_is_one_clear_message(site, visit):
    site.configure('[door]\ndriver = "lcus"\nport = "absent"')
    assert "absent: it does not exist. Plug the board in" in site.refusal("replay", *visit)


def test_a_damaged_frame_ends_the_replay_with_the_door_locked(site, visit, board):
    arm_by_force(site.config)
    (site.folder / "nir/5.png").write_text("junk")
    assert "5.png is not an image" in site.command("replay", *visit, status=2).stderr
    assert board.commands == [OFF, ON, OFF]
