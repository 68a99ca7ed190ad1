"""Takes the console's whole journey at phone and desktop size, and photographs each page.

    python scripts/console-screens.py FOLDER [phone|desktop]

The cameras are stand-ins that show simulated views of the two public-domain portraits.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

import PIL.Image
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.acting import scene
from support.console import Gate, watching
from support.journey import SCREENS, Journey, chromium
from support.peers import Board
from support.site import Installation

from edge.config import load_config
from edge.operations.rules import set_group, set_terms, trust_clock
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS, HOPPER

SCHEMES = {"phone": "dark", "desktop": "light"}
IN_THE_DOCS = {"phone": ("refused", "commission-nir-18", "events", "health"), "desktop": ("live",)}
GAP = 16


def take(journey: Journey) -> None:
    site, gate = journey.site, journey.gate
    journey.sign_in()
    journey.enrol_from_the_camera("Eileen Collins")
    journey.enrol_from_a_photo("Grace Hopper")
    trust_clock(site.config, True)
    set_group(site.config, "Staff", {"hours": "always"})
    set_group(site.config, "Night shift", {"hours": "Mon-Fri 22:00-06:00"})
    set_terms(site.config, "Eileen Collins", {"groups": ("Staff",)})
    set_terms(site.config, "Grace Hopper", {"groups": ("Night shift",), "suspended": True})
    for mode in ("nir", "both"):
        journey.commission(mode)
    journey.open("Live")
    gate.show(scene(site.pipeline, HOPPER, "print"))
    journey.sees("This looks like a picture.")
    journey.look("refused")
    gate.clear()
    journey.be_let_in("Eileen Collins", scene(site.pipeline, COLLINS))
    journey.search("Eileen Collins")
    journey.visit_the_other_pages()
    journey.page.goto("/import")
    journey.look("import")
    journey.erase("Eileen Collins")


def for_the_docs(folder: Path, screen: str) -> None:
    shots = [PIL.Image.open(folder / f"{screen}-{name}.png") for name in IN_THE_DOCS[screen]]
    width, height = shots[0].size
    sheet = PIL.Image.new("RGB", (len(shots) * (width + GAP) - GAP, height), "white")
    for number, shot in enumerate(shots):
        sheet.paste(shot, (number * (width + GAP), 0))
    sheet.save(folder / f"console-{screen}.jpg", quality=75, optimize=True)


def main(folder: Path, screens: list[str]) -> None:
    pipeline = Pipeline(load_config(None))
    for screen in screens:

        def photograph(page, name, screen=screen):
            page.screenshot(path=folder / f"{screen}-{name}.png")

        with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
            site = Installation(Path(scratch), pipeline)
            gate, board = Gate(site, patch), Board(site.folder / "relay")
            site.configure(f'[door]\ndriver = "lcus"\nport = "{board.port}"')
            with closing(board), watching(site), chromium() as browser:
                looks = {"color_scheme": SCHEMES[screen]}
                take(Journey(browser, screen, site, gate, board, photograph, **looks))
        for_the_docs(folder, screen)
        print(f"The {screen} journey passed.", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(SCREENS))
