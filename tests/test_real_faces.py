"""The whole path on real frames. They prove the wiring, not the accuracy."""

import cv2
import pytest
from support.acting import filmed
from support.paths import DATA, needs_data
from support.peers import OFF, ON, wait_until
from support.site import access, grants, json_lines, reasons

from edge.capture.photos import list_photos, read_photo
from edge.errors import InputError
from edge.operations.arming import arm_by_force
from edge.values import Enrolled, Pair, Person
from edge.vision.light import as_grey
from export.datasets import folders
from export.datasets.scenes import load_scenes
from export.datasets.split import SPLIT

pytestmark = needs_data


@pytest.fixture
def enrolled(site):
    site.enrol("F", list_photos(DATA / "liveness/webcam-f/live")[0])


@pytest.mark.usefixtures("enrolled")
def test_the_live_clip_is_granted_once_and_only_unlocks_when_armed(site, board, broker):
    def replay():
        return json_lines(site.command("replay", "--vis", DATA / "clips/webcam-f-live"))

    heard = broker.subscribe()
    assert [event["unlocked"] for event in replay()] == [False]
    assert board.commands == [OFF]
    site.command("arm", "--force")
    (event,) = replay()
    assert (event["decision"], event["person"], event["unlocked"]) == ("granted", "F", True)
    assert board.commands == [OFF, OFF, ON, OFF]
    wait_until(lambda: len(access(heard)) == 2)
    assert access(heard)[1]["id"] == event["id"]


@pytest.mark.parametrize(
    ("clip", "cause"), [("webcam-f-screen", "liveness_"), ("webcam-b-live", "unknown_person")]
)
@pytest.mark.usefixtures("enrolled")
def test_his_picture_and_a_stranger_send_no_on(site, board, clip, cause):
    arm_by_force(site.config)
    (event,) = site.play({"vis": read_photo(path)} for path in list_photos(DATA / "clips" / clip))
    assert event["decision"] == "denied"
    assert event["reason"].startswith(cause)
    assert ON not in board.commands


@pytest.mark.parametrize("grey", [False, True], ids=["colour", "monochrome"])
def test_real_prints_of_an_enrolled_person_send_no_on(site, board, grey):
    live, prints = (sorted(DATA.glob(f"liveness/nuaa-late/{k}/0004*")) for k in ("live", "print"))
    site.enrol("Four", live[0])
    arm_by_force(site.config)
    frames = [as_grey(image) if grey else image for image in map(read_photo, prints)]
    events = site.play({"vis": frame} for frame in frames)
    assert reasons(events)
    assert all(reason.startswith("liveness_") for reason in reasons(events))
    assert ON not in board.commands


def nir_frames(person):
    return list_photos(DATA / "nir-faces" / person)


# A known miss of the shipped model before commissioning: docs/accuracy.md.
MISSED = {"19": pytest.mark.xfail(reason="the ViT takes a ceiling for a print's edge", strict=True)}


@pytest.mark.parametrize(
    "reserved", [pytest.param(p, marks=MISSED.get(p, ())) for p in sorted(SPLIT.nir_test)]
)
def test_a_reserved_persons_other_nir_frames_are_granted(site, reserved):
    first, *others = nir_frames(reserved)
    site.enrol("Reserved", first)
    assert grants(site.play({"nir": read_photo(path)} for path in others)) == ["Reserved"]


def test_a_reserved_nir_person_is_told_from_the_other_fourteen_in_every_frame(pipeline):
    """Liveness is left out, so that it cannot hide a wrong match."""
    scenes = load_scenes(folders.nir_faces(DATA, "train", "validation", "test"), pipeline.detector)
    probes = [(scene.item.person, pipeline.probe([scene.view])) for scene in scenes]
    assert len({person for person, _ in probes}) == 15
    for reserved in SPLIT.nir_test:
        template = pipeline.template(read_photo(nir_frames(reserved)[0]), reserved)
        gallery = pipeline.gallery([Enrolled(Person("", ""), template.band, template.faceprint)])
        assert {person for person, probe in probes if gallery.identify(probe).best} == {reserved}


def test_the_other_fourteen_are_not_granted_at_the_door(site):
    site.enrol("Reserved", nir_frames("01")[0])
    others = folders.nir_faces(DATA, "train", "validation", "test")
    events = site.play({"nir": read_photo(item.path)} for item in others if item.person != "01")
    assert grants(events) == []
    assert "unknown_person" in reasons(events)


def test_a_close_queue_at_night_gives_each_stranger_an_event(site):
    people = sorted(SPLIT.nir_validation)
    frames = ({"nir": read_photo(nir_frames(person)[0])} for person in people * 2)
    queue = (each for seed, frame in enumerate(frames) for each in filmed(frame, 9, seed))
    assert reasons(site.play(queue)) == ["unknown_person"] * 6


def test_a_close_queue_of_twenty_real_people(site):
    """Portraits of test people follow each other with no gap. Every third is enrolled."""
    queue, expected = [], []
    for item in folders.lfw(DATA, folders.PORTRAITS, "test"):
        frames = filmed({"vis": cv2.resize(read_photo(item.path), (500, 500))}, 12)
        if item.person in expected or not is_plainly_live(site, frames):
            continue
        if len(expected) % 3 == 0:
            try:
                site.enrol(item.person, item.path)
            except InputError:
                continue
        queue, expected = queue + frames, [*expected, item.person]
        if len(expected) == 20:
            break
    events = site.play(queue)
    assert grants(events) == expected[::3]
    assert reasons(events) == (["match", "unknown_person", "unknown_person"] * 7)[:20]


def is_plainly_live(site, frames):
    return all(site.pipeline.examine(Pair(frame, 0), {}, False).seen.live for frame in frames)
