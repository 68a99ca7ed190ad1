import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.acting import WALL, scene
from support.site import json_lines

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.operations.people import clean_name, list_people, remove_person
from edge.simulate.people import COLLINS, HOPPER

ODD_NAME = 'Zoë "O\'Neil"; DROP TABLE people;--'


def test_add_list_and_remove(site):
    assert "Enrolled" in site.command("people", "add", ODD_NAME, COLLINS).stdout
    (person,) = json_lines(site.command("people", "list", "--json"))
    assert (person["name"], person["photos"]) == (ODD_NAME, 1)
    assert "Erased" in site.command("people", "remove", person["id"]).stdout
    assert site.command("people", "list").stdout == ""
    assert "Nobody" in site.refusal("people", "remove", "Ada")


def test_a_forgotten_or_unquoted_name_is_refused(site):
    assert "name first, in quotes" in site.refusal("people", "add", COLLINS, COLLINS)
    assert "name first, in quotes" in site.refusal("people", "add", "Ada", "Lovelace", COLLINS)


def test_every_unusable_photo_is_named_and_nothing_is_enrolled(site):
    portrait = read_photo(COLLINS)
    pictures = {
        "wall.png": WALL,
        "two.png": np.hstack([portrait, portrait]),
        "tiny.png": cv2.resize(portrait, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA),
        "upside-down.png": portrait[::-1, ::-1],
        "tilted.png": cv2.warpAffine(
            portrait, cv2.getRotationMatrix2D((225, 130), 42, 1), (512, 512)
        ),
        "blurred.png": cv2.GaussianBlur(portrait, (0, 0), 5),
    }
    for name, picture in pictures.items():
        cv2.imwrite(str(site.folder / name), picture)
    (site.folder / "cut.jpg").write_bytes(COLLINS.read_bytes()[:5000])
    (site.folder / "text.jpg").write_text("hello")
    expected = {
        "missing.jpg": " does not exist",
        "cut.jpg": " is truncated",
        "text.jpg": " is not an image",
        "wall.png": ": no face found",
        "two.png": ": 2 faces found",
        "tiny.png": ": the face is under 60 pixels",
        "upside-down.png": ": the face is",
        "tilted.png": ": the face is turned",
        "blurred.png": ": the face is blurred",
    }
    message = site.refusal("people", "add", "Ada", COLLINS, *(site.folder / n for n in expected))
    assert [name for name, cause in expected.items() if name + cause not in message] == []
    assert list_people(site.config) == []


def test_more_photos_join_the_same_person_and_a_repeat_changes_nothing(site):
    cv2.imwrite(str(site.folder / "other.png"), scene(site.pipeline, COLLINS)["vis"])
    ada = site.enrol("Ada", COLLINS)
    assert site.enrol(" ada ", COLLINS, site.folder / "other.png") == ada
    assert [person.photos for person in list_people(site.config)] == [2]


def test_mix_ups_are_refused(site):
    with pytest.raises(InputError, match="does not show the same person"):
        site.enrol("Ada", COLLINS, HOPPER)
    site.enrol("Ada", COLLINS)
    with pytest.raises(InputError, match="already enrolled as Ada"):
        site.enrol("Ben", COLLINS)
    with pytest.raises(InputError, match="Twins"):
        site.enrol("Ada", COLLINS, claim="namesake")
    assert "--namesake" in site.refusal("people", "add", "Ada", HOPPER)
    assert [person.photos for person in list_people(site.config)] == [1]


def test_namesakes_are_removed_by_id_only(site):
    first, second = site.enrol("Ada", COLLINS), site.enrol("Ada", HOPPER, claim="namesake")
    assert site.enrol("Ada", HOPPER) == site.enrol(second.id, HOPPER) == second
    with pytest.raises(InputError, match="2 people are called"):
        remove_person(site.config, "Ada")
    remove_person(site.config, first.id)
    assert [person.id for person in list_people(site.config)] == [second.id]


@given(st.text(max_size=30))
def test_a_name_is_refused_or_comes_out_as_one_stable_line(typed):
    try:
        name = clean_name(typed)
    except InputError:
        assert not typed.strip() or not typed.isprintable()
    else:
        assert name.splitlines() == [clean_name(name)]


def test_the_operator_can_vouch_for_unlike_photos_but_not_for_another_persons(site):
    site.enrol("Ada", COLLINS)
    assert "Added 1" in site.command("people", "add", "Ada", HOPPER, "--same-person").stdout
    assert site.events()[-1]["how"] == "same person"
    assert "already enrolled" in site.refusal("people", "add", "Ben", HOPPER, "--same-person")


def test_an_import_goes_on_past_a_refusal_and_a_second_changes_nothing(site):
    staff = site.folder / "staff"
    for name, photo in (
        ("Ada", COLLINS),
        ("Ada's twin", COLLINS),
        ("Ben", HOPPER),
        ("Empty", None),
    ):
        (staff / name).mkdir(parents=True)
        if photo:
            shutil.copy(photo, staff / name)
    first, second = (site.command("people", "import", staff, status=2) for _ in range(2))
    assert first.stdout == "New people: 2. New photos: 2. Refused: 2.\n"
    assert second.stdout == "New people: 0. New photos: 0. Refused: 2.\n"
    assert "already enrolled as Ada" in first.stderr
    (staff / "Ben/old").mkdir()
    (staff / "__MACOSX").mkdir()
    shutil.copy(HOPPER, staff / "loose.jpg")
    third = site.command("people", "import", staff, status=2)
    assert third.stdout.endswith("Refused: 4.\n")
    assert "loose.jpg: This photo is in nobody's folder" in third.stderr
    assert "Ben: It holds another folder, old" in third.stderr
    assert "holds no folders" in site.refusal("people", "import", staff / "Ada")
