"""The console in Chromium. scripts/console-screens.py takes each commissioning to its end too."""

import csv

import pytest
from support.acting import only, scene
from support.console import Gate, serving, watching
from support.journey import Journey, chromium

from edge.operations.control import ask
from edge.operations.directory import show_person
from edge.simulate.people import COLLINS, HOPPER


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize(
    ("screen", "name", "in_a_sheet"),
    [
        ("phone", "<script>alert(1)</script>", "<script>alert(1)</script>"),
        ("desktop", "=1+1+10000", "'=1+1+10000"),
    ],
)
def test_from_signing_in_to_an_erasure(browser, site, board, monkeypatch, screen, name, in_a_sheet):
    gate = Gate(site, monkeypatch, ["vis"])
    with watching(site):
        journey = Journey(browser, screen, site, gate, board)
        journey.sign_in()
        journey.enrol_from_the_camera(name)
        journey.commission("vis", steps=1)
        journey.arm_untested("vis")
        journey.be_let_in(name, only("vis", scene(site.pipeline, COLLINS)))
        rows = list(csv.DictReader(journey.search(name).splitlines()))
        journey.visit_the_other_pages()
        journey.erase(name)
        journey.page.close()
    assert {(row["person"], row["decision"]) for row in rows} == {(in_a_sheet, "granted")}
    changes = {e["reason"]: e["by"] for e in site.events() if e["type"] == "audit"}
    for change in ("console_signed_in", "person_added", "armed", "person_removed"):
        assert changes[change] == "console user ada"


def test_an_import_suspends_leavers_only_once_they_were_shown(browser, site):
    leaver, folder = site.enrol("Eileen", COLLINS), site.folder / "staff"
    (folder / "photos").mkdir(parents=True)
    (folder / "photos" / "grace.jpg").write_bytes(HOPPER.read_bytes())
    rows = ["Name;Photo", "Grace Hopper;photos/grace.jpg", f"Outside;{COLLINS}"]
    (folder / "staff.csv").write_text("\r\n".join(rows), "utf-8-sig")
    with serving(site):
        journey = Journey(browser, "desktop", site, None, None)
        journey.sign_in("No frames come from the cameras.")
        journey.page.goto("/import")
        journey.page.get_by_label("A folder").set_input_files(folder)
        journey.page.get_by_label("Suspend whoever").check()
        journey.press("Import")
        journey.sees("Preview, with nothing changed: 1 suspended, 1 added, 1 refused.")
        journey.sees("Eileen")
        journey.sees("Outside (line 3)")
        assert not show_person(site.config, leaver.id).terms.suspended
        journey.press("Import")
        journey.sees("Imported: 1 suspended, 1 added, 1 refused.")
        journey.page.close()
    assert show_person(site.config, leaver.id).terms.suspended
    assert show_person(site.config, "Grace Hopper").photos == 1


def test_a_phone_comes_in_by_the_shares_qr_code(browser, site):
    site.configure('[console]\nshare_host = "127.0.0.1"')
    with serving(site):
        share = ask(site.config, "share")
        journey = Journey(browser, "phone", site, None, None, ignore_https_errors=True)
        journey.page.goto(f"{share['urls'][0]}sign-in#{share['code']}")
        journey.press("Sign in")
        journey.sees("Guest")
        assert journey.page.url == share["urls"][0]
        journey.page.close()
