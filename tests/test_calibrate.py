"""Keeping pairs at the door, and `nightgate calibrate`."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.acting import filmed, nobody, scene
from support.bundles import copy_bundle
from support.paths import DATA, needs_data
from support.site import grants, on_disk, reasons, sql

from edge.daemon import pair_keeper
from edge.operations.arming import arm_by_force
from edge.operations.calibrate.run import calibrate, undo
from edge.operations.calibrate.stored import space_in_force, to_calibration
from edge.operations.enrol import enrol
from edge.operations.people import list_people, remove_person
from edge.pipeline import Pipeline
from edge.simulate.nir import to_nir
from edge.simulate.people import COLLINS, HOPPER
from edge.store import calibrations, modes, pairs, people
from edge.store.database import open_database
from edge.store.vault import Vault
from edge.values import Person, Template
from edge.vision.align import TEMPLATE
from export.datasets.faces import first_of_each
from export.datasets.simulated_pairs import SimulatedPairs

OPT_IN = "[calibration]\nkeep_pairs = true"


def commission(site):
    with open_database(site.state) as database:
        for mode in ("both", "nir"):
            modes.arm(database, mode, "commissioned")


def kept(site):
    with open_database(site.state) as database:
        return list(pairs.load(database, Vault(site.state, database)))


def in_force(site, pipeline=None):
    with open_database(site.state) as database:
        newest = calibrations.newest(database, Vault(site.state, database))
    return space_in_force(newest, pipeline or site.pipeline)


@pytest.fixture
def ada(site):
    site.enrol("Ada", COLLINS)
    return filmed(scene(site.pipeline, COLLINS))


def test_a_daytime_grant_keeps_one_sealed_pair_that_goes_with_the_person(site, ada):
    site.configure(OPT_IN)
    commission(site)
    stranger = filmed(scene(site.pipeline, HOPPER))
    at_night = filmed(scene(site.pipeline, COLLINS, dark=True))
    assert grants(site.play(ada + nobody(ada[0]) + stranger + at_night)) == ["Ada", "Ada"]
    assert [(person.name, band) for person, band, _ in kept(site)] == [
        ("Ada", "vis"),
        ("Ada", "nir"),
    ]
    assert b"\x89PNG" not in on_disk(site)
    ((sealed,),) = sql(site, "SELECT nir FROM pairs")
    remove_person(site.config, "Ada")
    assert kept(site) == []
    assert sealed[:32] not in on_disk(site)


@pytest.mark.parametrize("lacking", ["opting in", "commissioning", "confidence"])
def test_nothing_is_kept_without(site, ada, lacking, monkeypatch):
    site.configure("" if lacking == "opting in" else OPT_IN)
    arm_by_force(site.config) if lacking == "commissioning" else commission(site)
    if lacking == "confidence":
        monkeypatch.setattr(pair_keeper, "CONFIDENT_MARGIN", 20)
    assert grants(site.play(ada)) == ["Ada"]
    assert kept(site) == []


def test_the_pairs_are_bounded_and_the_oldest_go(site, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_PAIRS", 12)
    with open_database(site.state) as database:
        vault, both = Vault(site.state, database), [people.add(database, name) for name in "AB"]
        for shade, person in enumerate([both[0]] * 10 + [both[1]] * 10 + [Person("erased", "")]):
            crop = np.full((2, 2, 3), shade, np.uint8)
            pairs.add(database, vault, person, {"vis": crop, "nir": crop})
    shades = sorted(crop[0, 0, 0] for _, band, crop in kept(site) if band == "nir")
    assert shades == [*range(6, 10), *range(12, 20)]
    assert "12" in site.command("calibrate", "--forget").stdout
    assert kept(site) == []


def test_too_little_to_go_on_is_refused(site):
    assert "keep_pairs = true" in site.refusal("calibrate")
    assert "no calibration to undo" in site.refusal("calibrate", "--undo")
    assert "one at a time" in site.refusal("calibrate", "--undo", "--forget")


def tighten(site, bases, refitted_to=()):
    space = replace(site.pipeline.space.raised_to(bases), transform=np.eye(128))
    with open_database(site.state) as database:
        calibration = to_calibration(space, refitted_to, site.pipeline)
        calibrations.add(database, Vault(site.state, database), calibration)


def test_a_refit_is_erased_with_any_of_its_people_and_its_thresholds_stay(site, ada):
    ben = site.enrol("Ben", HOPPER)
    tighten(site, {"vis-nir": 0.5}, [ben.id])
    tighten(site, {"vis-nir": 0.6}, [ben.id])
    sealed = [blob for (blob,) in sql(site, "SELECT refit FROM calibrations")]
    assert (in_force(site).transform == np.eye(128)).all()
    assert "Run `nightgate calibrate`" in site.command("people", "remove", "Ben").stderr
    assert not any(blob[:32] in on_disk(site) for blob in sealed)
    assert in_force(site).transform is site.pipeline.space.transform
    assert in_force(site).tails["vis-nir"].base == pytest.approx(0.6)
    assert reasons(site.play(ada), "fault") == ["calibration_outdated"]


def test_a_calibration_and_its_undoing_reach_the_door_one_at_a_time(site, ada):
    tighten(site, {"vis-vis": 0.4})
    tighten(site, {"vis-vis": 0.99})
    assert reasons(site.play(ada)) == ["unknown_person"]
    assert "The one before" in site.command("calibrate", "--undo").stdout
    assert in_force(site).tails["vis-vis"].base == pytest.approx(0.4)
    assert grants(site.play(ada)) == ["Ada"]
    assert "bundle's own" in site.command("calibrate", "--undo").stdout
    assert in_force(site) is site.pipeline.space


def test_new_models_keep_the_stricter_thresholds_and_say_that_the_refit_is_gone(site, ada):
    def other_models(manifest):
        manifest["models"]["low_rank"]["input"]["high"] = 1.001

    tighten(site, {"vis-vis": 0.99}, [list_people(site.config)[0].id])
    site.configure(f'[models]\nbundle = "{copy_bundle(site.folder / "bundle", other_models)}"')
    site.pipeline = Pipeline(site.config)
    events = site.play(ada)
    assert reasons(events, "fault") == ["calibration_outdated"]
    assert reasons(events) == ["unknown_person"]
    assert in_force(site).transform is site.pipeline.space.transform


def through_an_odd_camera(crop, rng):
    """Unlike any in training: it stretches faces, and casts a shadow across them."""
    nir = cv2.resize(to_nir(crop, TEMPLATE[:2], rng), (132, 112))[:, 10:122].copy()
    nir[60:72] //= 2
    return nir


@needs_data
def test_real_faces_through_an_odd_simulated_camera(site):
    rng, embedder = np.random.default_rng(0), site.pipeline.embedder
    staff = first_of_each(SimulatedPairs(DATA).faces("validation", "vis"), 4)
    for name, (photo, *others) in list(staff.items())[:40]:
        template = Template("vis", embedder.steady(photo.crop, "vis"), photo.crop)
        person = enrol(site.config, site.pipeline, name, {name: template}).person
        with open_database(site.state) as database:
            for face in others:
                crops = {"vis": face.crop, "nir": through_an_odd_camera(face.crop, rng)}
                pairs.add(database, Vault(site.state, database), person, crops)

    assert "The refit does better" in site.command("calibrate", "--dry-run").stdout
    assert in_force(site) is site.pipeline.space
    report = calibrate(site.config, site.pipeline)
    assert "| At night, against photos | 0/4680" in report
    assert not np.allclose(in_force(site).transform, site.pipeline.space.transform)
    assert "Nothing was changed" in calibrate(site.config, site.pipeline)
    undo(site.config)
    assert in_force(site) is site.pipeline.space
    audits = Counter(reasons(site.events(), "audit"))
    assert (audits["calibrated"], audits["calibration_undone"]) == (1, 1)
