"""Guided commissioning and the live demo, on a stand-in webcam that shows simulated frames."""

import itertools

import pytest
from support.acting import WALL, filmed, only, scene
from support.showings import showing
from support.webcam import plug_in_webcam

from edge.daemon import guided
from edge.demo.live import live_demo
from edge.errors import InputError
from edge.simulate.people import COLLINS


class Installer:
    """Does as each prompt says."""

    def __init__(self, pipeline):
        self.prompts, self._pipeline, self._frames = [], pipeline, itertools.repeat(WALL)

    def ask(self, prompt):
        self.prompts.append(prompt)
        number = 2 * len(self.prompts) + ("Second person" in prompt)
        moment = showing(self._pipeline, number, "print" if "print" in prompt else None, "nir")
        self._frames = itertools.cycle(frame["nir"] for frame in filmed(moment, 7))

    def __next__(self):
        return next(self._frames)

    def __iter__(self):
        return self


def fit_nir_camera(site, monkeypatch, frames):
    device = plug_in_webcam(site.folder, monkeypatch, frames)
    site.configure(f'[cameras.nir]\ndriver = "v4l2"\npath = "{device}"')


def test_night_is_commissioned_prompt_by_prompt(site, monkeypatch):
    installer = Installer(site.pipeline)
    fit_nir_camera(site, monkeypatch, installer)
    (result,) = guided.commission_on_cameras(site.config, None, installer.ask)
    assert installer.prompts[0] == "[nir 1/32] First person: stand, straight on."
    assert "[nir 17/32] Hold a black-and-white laser print" in installer.prompts[16]
    assert "mode nir\n\nPASSED" in result.report


def test_a_showing_with_no_face_is_asked_for_again_and_never_counts(site, monkeypatch):
    fit_nir_camera(site, monkeypatch, itertools.repeat(WALL))
    monkeypatch.setattr(guided, "SHOWING_S", 0.2)
    prompts = []
    with pytest.raises(InputError, match="use a print that shows there"):
        list(guided.commission_on_cameras(site.config, "nir", prompts.append))
    assert len(prompts) == 5
    assert prompts[-1].startswith("No usable face")


def test_the_live_demo_enrols_whoever_is_there_and_lets_them_in(site, monkeypatch, capsys):
    frames = [each["vis"] for each in filmed(only("vis", scene(site.pipeline, COLLINS)), 30)]
    device = plug_in_webcam(site.folder, monkeypatch, itertools.cycle(frames))
    live_demo(site.config.models, device, 3, site.folder / "visits.png")
    shown = capsys.readouterr().out
    assert "granted: match, You" in shown
    assert "A0 01 01 A2 (on), A0 01 00 A1 (off)" in shown
    assert (site.folder / "visits.png").exists()
    assert not site.state.exists()
