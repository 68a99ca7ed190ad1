from support.acting import WALL, save, scene
from support.site import json_lines

from edge.simulate.people import COLLINS, HOPPER


def test_each_pair_goes_through_every_check(site):
    site.enrol("Ada", COLLINS)
    moments = [
        scene(site.pipeline, COLLINS),
        scene(site.pipeline, COLLINS, dark=True),
        scene(site.pipeline, HOPPER),
        scene(site.pipeline, COLLINS, "screen"),
        {"vis": WALL, "nir": WALL},
    ]
    lines = json_lines(site.command("inspect", *save(moments, site.folder), "--json"))
    assert [(x["face"], x["live"], x["person"], x["reason"]) for x in lines] == [
        (True, True, "Ada", "match"),
        (True, True, "Ada", "match"),
        (True, True, None, "unknown_person"),
        (True, False, "Ada", "liveness_screen"),
        (False, None, None, "no_face"),
    ]
    assert lines[0]["file"].endswith("vis/0.png")
    assert lines[0]["liveness"] > 0.5 > lines[3]["liveness"]
    assert lines[0]["similarity"] > 0.8 > lines[2]["similarity"]


def test_one_bad_file_does_not_stop_the_rest(site):
    options = save([{"vis": WALL}] * 2, site.folder)
    (site.folder / "vis/0.png").write_text("junk")
    done = site.command("inspect", *options, status=2)
    assert "0.png is not an image" in done.stderr
    assert "1.png: no_face. Stand in front of the camera." in done.stdout


def test_nothing_to_inspect(site):
    assert "Give --vis, --nir or both" in site.refusal("inspect")
    assert "No such file" in site.refusal("inspect", "--vis", site.folder / "absent")
    assert "name too long" in site.refusal("inspect", "--vis", "x" * 300)
