import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.acting import WALL, scene
from support.site import json_lines, on_disk, sql

from edge.capture.photos import read_photo
from edge.errors import InputError
from edge.operations.directory import rename_person, search_people, set_external_id
from edge.operations.people import clean_name, list_people, remove_person
from edge.operations.photos import photos_of, remove_numbered_photo
from edge.operations.rules import set_group, set_terms
from edge.simulate.people import COLLINS, HOPPER
from edge.store import people
from edge.store.database import open_database
from edge.values import Person

ODD_NAME = 'Zoë "O\'Neil"; DROP TABLE people;--'


def test_add_list_and_remove(site):
    assert "Enrolled" in site.command("people", "add", ODD_NAME, COLLINS).stdout
    (person,) = json_lines(site.command("people", "list", "--json"))
    assert (person["name"], person["photos"]) == (ODD_NAME, 1)
    assert "Erased" in site.command("people", "remove", person["id"]).stdout
    assert site.command("people", "list").stdout == ""
    assert "Nobody" in site.refusal("people", "remove", "Ada")


def test_a_person_is_enrolled_with_their_terms_or_not_at_all(site):
    words = ("people", "add", "Ada", COLLINS, "--groups", "staff", "--card", "18:7")
    assert "no group 'staff'" in site.refusal(*words)
    assert list_people(site.config) == []
    set_group(site.config, "Staff", {})
    site.command(*words, "--from", "2 Jan 2027", "--until", "31.12.2027")
    own = list_people(site.config)[0].terms
    found = (own.groups, own.card, str(own.valid_from), str(own.valid_until))
    assert found == (("Staff",), "18:7", "2027-01-02", "2027-12-31")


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


def test_a_photo_is_shown_and_removed_by_its_number(site):
    site.enrol("Ada", COLLINS)
    site.enrol("Ada", HOPPER, claim="same person")
    (shown,) = json_lines(site.command("people", "show", "ada", "--json"))
    first, second = map(int, shown["photo_bands"])
    sealed = sql(site, f"SELECT picture FROM crops WHERE template_id = {second}")[0][0]
    site.command("people", "remove", "Ada", "--photo", second)
    assert sealed[:32] not in on_disk(site)
    (left,) = photos_of(site.config, "Ada")
    assert (left.number, left.band, left.crop.shape) == (first, "vis", (112, 112, 3))
    for number, cause in ((first, "only photo"), (second, f"no photo {second}")):
        with pytest.raises(InputError, match=cause):
            remove_numbered_photo(site.config, "Ada", number)


def test_a_new_name_and_id_are_shown_and_never_logged(site):
    ada = site.enrol("Ada", COLLINS)
    site.command("people", "set", "Ada", "--id", "S-0042", "--suspend")
    site.command("people", "rename", "s-0042", "Ada King")
    shown = site.command("people", "show", "ada king").stdout
    assert [each for each in (ada.id, "S-0042", "by hand", "(vis)") if each not in shown] == []
    assert (
        sql(site, "SELECT * FROM events WHERE details LIKE '%Ada%' OR details LIKE '%0042%'") == []
    )
    site.enrol("Ben", HOPPER)
    with pytest.raises(InputError, match="is Ada King's"):
        set_external_id(site.config, "Ben", "s-0042")


def test_the_fleets_people_are_not_renamed_here(site):
    with open_database(site.state) as database:
        people.put_from_fleet(database, Person("abc123abc123", "Ada"))
    with pytest.raises(InputError, match="fleet's operator"):
        rename_person(site.config, "Ada", "Ben")


def test_a_search_finds_names_ids_cards_and_groups_a_page_at_a_time(site):
    with open_database(site.state) as database:
        for number, name in enumerate(("Zoë Müller", "Ben 100%", "Ada Zoeller")):
            people.put_from_fleet(database, Person(f"abcde{number}", name))
        people.set_external_id(database, Person("abcde1", ""), "0042")
    for group in ("Night", "Night shift", "card"):
        set_group(site.config, group, {})
    set_terms(site.config, "0042", {"groups": ("Night", "Night shift"), "card": "18:777"})
    set_terms(site.config, "Ada Zoeller", {"groups": ("Night shift",), "card": "7770"})

    def found(*words, **options):
        return [each.name[:3] for each in search_people(site.config, *words, **options).people]

    assert found("zoe") == found("ZOË") == ["Ada", "Zoë"]
    assert found("muller zo") == found("abcde0") == ["Zoë"]
    assert found("%") == found("004") == found("777") == found("18:777") == ["Ben"]
    assert found("night") == found(group="Night") == ["Ben"]
    assert found("7770") == found("zoe", "Night shift") == ["Ada"]
    assert found("_") == found("card") == found("' OR 1 --") == []
    assert found(offset=1, limit=1) == ["Ben"]
    assert search_people(site.config, limit=1).total == 3
