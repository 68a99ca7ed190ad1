"""The ways in which other recognisers have let the wrong person in."""

import cv2
import numpy as np
import pytest
import skimage.data
from support.acting import filmed, only, scene
from support.bundles import copy_bundle
from support.paths import DATA, needs_data
from support.site import grants, json_lines, on_disk, reasons, sql

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.operations.people import list_people
from edge.pipeline import Site
from edge.simulate.people import COLLINS, HOPPER
from edge.store import pairs, templates
from edge.store.database import open_database
from edge.store.vault import Vault
from edge.values import Enrolled, Pair, Person, Reason
from edge.vision import portrait
from export.datasets import folders
from export.datasets.prints import Prints
from export.datasets.scenes import load_scenes
from export.datasets.simulated_pairs import SimulatedPairs


def test_a_small_camera_crop_is_not_enrolled_even_when_enlarged(site):
    tiny = cv2.resize(read_photo(COLLINS), None, fx=0.15, fy=0.15, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(site.folder / "crop.png"), cv2.resize(tiny, (512, 512)))
    with pytest.raises(InputError, match="blurred"):
        site.enrol("Ada", site.folder / "crop.png")


@needs_data
def test_strangers_stay_out_with_one_photo_a_person_and_with_twenty(pipeline):
    frames = [item for item in folders.camera_frames(DATA) if item.kind == "live"]
    prints, rows = Prints(pipeline.embedder), []
    for camera in sorted({item.domain for item in frames} - {"nuaa"}):
        scenes = load_scenes([i for i in frames if i.domain == camera][::5], pipeline.detector)
        faces = [pipeline.embedder.steady(scene.view.tight, "vis") for scene in scenes]
        rows.append([Enrolled(Person(camera, camera), "vis", face) for face in faces])
    strangers = [prints.probe(face) for face in SimulatedPairs(DATA).faces("test", "vis")]
    assert [len(own) for own in rows] == [20] * 6
    for photos in (1, 20):
        gallery = pipeline.gallery([row for own in rows for row in own[:photos]])
        accepted = sum(gallery.identify(probe).best is not None for probe in strangers)
        assert accepted <= 0.001 * len(strangers)


@needs_data
@pytest.mark.parametrize("size", [1, 5, 10])
def test_people_of_one_origin_at_one_camera_do_not_pass_for_each_other(pipeline, size):
    items = [i for i in folders.camera_frames(DATA) if (i.domain, i.kind) == ("nuaa", "live")]
    people = {}
    for each in load_scenes(items, pipeline.detector):
        people.setdefault(each.item.path.name[:4], []).append(pipeline.probe([each.view]))
    names = sorted(people)
    rows = [Enrolled(Person(n, n), "vis", people[n][0].with_mirror_image) for n in names[:size]]
    gallery = pipeline.gallery(rows)
    found = {n: [gallery.identify(probe).best for probe in people[n][1:]] for n in names}
    assert not any(any(found[stranger]) for stranger in names[size:])
    assert all(Person(n, n) in found[n] for n in names[:size])


def test_what_is_no_face_never_reaches_the_matcher(pipeline):
    template = pipeline.template(read_photo(COLLINS), "")
    site = Site(pipeline.gallery([Enrolled(Person("", ""), "vis", template.faceprint)]))
    things = [skimage.data.coffee(), skimage.data.rocket(), read_photo(COLLINS)[250:]]
    things += [np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)]
    for band in ("vis", "nir"):
        for thing in things:
            seen = pipeline.observe(Pair({band: thing}, 0), site, thorough=True)
            assert (seen.reason, seen.similarity) == (Reason.NO_FACE, None)


def test_a_stranger_is_unknown_and_not_the_only_person_enrolled(site):
    site.enrol("Ada", COLLINS)
    (seen,) = json_lines(site.command("inspect", "--vis", HOPPER, "--json"))
    assert seen["person"] is None
    assert seen["similarity"] < 0.3


def test_a_wrong_photo_that_is_removed_stops_matching_at_once(site):
    ada, wrong = site.enrol("Ada", COLLINS), site.pipeline.template(read_photo(HOPPER), "")
    with open_database(site.state) as database:
        vault = Vault(site.state, database)
        for _ in range(2):
            templates.add(database, vault, ada, wrong, site.pipeline.bundle.embedding_version)
        pairs.add(database, vault, ada, {"vis": wrong.crop, "nir": wrong.crop})
    sealed = sql(site, "SELECT picture FROM crops")[1][0]
    stranger = only("vis", scene(site.pipeline, HOPPER))

    def frames():
        yield from filmed(stranger)
        site.command("people", "remove", "ada", "--photo", HOPPER)
        yield from filmed(stranger, 20, seed=1)

    assert reasons(site.play(frames())) == ["match", "unknown_person"]
    assert sealed[:32] not in on_disk(site)
    assert sql(site, "SELECT * FROM pairs") == []
    assert grants(site.play(filmed(scene(site.pipeline, COLLINS)))) == ["Ada"]
    assert "not one of Ada's photos" in site.refusal("people", "remove", "Ada", "--photo", HOPPER)
    assert "only photo" in site.refusal("people", "remove", "Ada", "--photo", COLLINS)
    assert [person.photos for person in list_people(site.config)] == [1]


def test_a_photo_too_poor_to_enrol_today_can_still_be_removed(site, monkeypatch):
    cv2.imwrite(str(site.folder / "soft.png"), cv2.GaussianBlur(read_photo(COLLINS), (0, 0), 3))
    monkeypatch.setattr(portrait, "MIN_SHARPNESS", 0)
    site.enrol("Ada", COLLINS, site.folder / "soft.png")
    site.command("people", "remove", "Ada", "--photo", site.folder / "soft.png")
    assert [person.photos for person in list_people(site.config)] == [1]


def test_a_loose_target_stops_start_up_and_says_which_way_is_stricter(site):
    site.configure("[access]\nfalse_accept_rate = 0.9")
    assert "smaller is stricter" in site.refusal("run")


@pytest.mark.parametrize(
    ("pair", "loose"),
    [("vis-nir", {"base": 0.2}), ("vis-nir", {"per_decade": 0.01}), ("nir-nir", {"base": 0.3})],
)
def test_so_does_a_bundle_with_loose_thresholds(site, pair, loose):
    def loosen(manifest):
        manifest["thresholds"]["tails"][pair].update(loose)

    site.configure(f'[models]\nbundle = "{copy_bundle(site.folder / "bundle", loosen)}"')
    assert "Larger is stricter" in site.refusal("replay", "--vis", COLLINS.parent)
