"""Guided commissioning and the live demo, on a stand-in webcam that shows simulated frames."""

import itertools

import pytest
from support.acting import filmed, only, scene
from support.console import Gate, serving, signed_in, watching
from support.peers import ON, wait_until
from support.site import access, reasons
from support.webcam import plug_in_webcam

from edge.daemon import guide
from edge.daemon.guided import commission_on_cameras
from edge.demo.live import live_demo
from edge.errors import InputError
from edge.operations.arming import arm_by_force
from edge.operations.audit import acting_as
from edge.operations.control import ask
from edge.simulate.people import COLLINS


def test_night_is_commissioned_prompt_by_prompt(site, monkeypatch):
    gate, prompts = Gate(site, monkeypatch, ["nir"]), []

    def obey(prompt):
        gate.do_as_told(prompt, len(prompts))
        prompts.append(prompt)

    with acting_as("the installer"):
        (result,) = commission_on_cameras(site.config, None, obey)
    assert prompts[0] == "[nir 1/32] First person: stand, straight on."
    assert "[nir 17/32] Hold a black-and-white laser print" in prompts[16]
    assert result.phase == "passed"
    assert "mode nir\n\nPASSED" in result.report == result.path.read_text()
    assert [e["by"] for e in site.events() if e["reason"] == "commissioned"] == ["the installer"]
    with serving(site):
        page = signed_in(site).get("/commission").text
    assert "<p>PASSED. The mode is armed.</p>" in page
    assert "<td>Accepted: print</td>" in page


def test_a_showing_with_no_face_is_asked_for_again_and_never_counts(site, monkeypatch):
    Gate(site, monkeypatch, ["nir"])
    monkeypatch.setattr(guide, "SHOWING_S", 0)
    prompts = []
    with pytest.raises(InputError, match="use a print that shows there"):
        list(commission_on_cameras(site.config, "nir", prompts.append))
    assert len(prompts) == guide.MAX_TRIES
    assert prompts[-1].startswith("No usable face")
    assert all("[nir 1/32]" in prompt for prompt in prompts)


def test_beside_a_daemon_faces_unlock_nothing_until_it_is_over(site, board, monkeypatch):
    gate, face = Gate(site, monkeypatch, ["vis"]), only("vis", scene(site.pipeline, COLLINS))
    site.enrol("Eileen", COLLINS)
    arm_by_force(site.config)

    def show_her_then_give_up(prompt):
        if "[vis 2/32]" in prompt:
            raise KeyboardInterrupt
        with pytest.raises(InputError, match="under way"):
            ask(site.config, "commission_begin", mode="vis")
        gate.show(face)
        wait_until(lambda: access(site.events()))

    with watching(site) as terminal:
        with pytest.raises(KeyboardInterrupt):
            list(commission_on_cameras(site.config, None, show_her_then_give_up))
        (event,) = access(site.events())
        assert (event["person"], event["unlocked"]) == ("Eileen", False)
        assert ON not in board.commands
        assert "vis" in terminal.armed
    assert "commissioning" in reasons(site.events(), "fault")
    assert "commissioning" in reasons(site.events(), "recovery")


def test_one_that_is_left_alone_gives_the_door_back(site, monkeypatch):
    Gate(site, monkeypatch, ["nir"])
    monkeypatch.setattr(guide, "PATIENCE_S", 0.1)
    with serving(site) as terminal:
        ask(site.config, "commission_begin", mode="nir")
        assert terminal.usher.commissioning.is_set()
        wait_until(lambda: ask(site.config, "commission_progress")["phase"] == "stopped", 60)
        assert "left alone" in ask(site.config, "commission_progress")["advice"]
        assert not terminal.usher.commissioning.is_set()


def test_the_live_demo_enrols_whoever_is_there_and_lets_them_in(site, monkeypatch, capsys):
    frames = [each["vis"] for each in filmed(only("vis", scene(site.pipeline, COLLINS)), 30)]
    device = plug_in_webcam(site.folder, monkeypatch, itertools.cycle(frames))
    live_demo(site.config.models, device, 3, site.folder / "visits.png")
    shown = capsys.readouterr().out
    assert "granted: match, You" in shown
    assert "A0 01 01 A2 (on), A0 01 00 A1 (off)" in shown
    assert (site.folder / "visits.png").exists()
    assert not site.state.exists()
