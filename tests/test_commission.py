"""Commissioning from folders, on simulated showings unless a test says otherwise."""

import shutil

import pytest
from support.acting import filmed, save
from support.bundles import copy_bundle
from support.paths import DATA, needs_data
from support.showings import save_showings, showing
from support.site import Installation, access, grants, reasons

from edge.capture.photos import list_photos, read_photo
from edge.errors import InputError
from edge.operations.arming import arm_by_force
from edge.operations.commission import adaptation, plan
from edge.operations.commission.folders import read_presentations
from edge.operations.commission.run import commission_from_folders
from edge.operations.people import remove_person
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS, HOPPER
from edge.store import modes
from edge.store.database import open_database
from edge.values import Pair
from edge.vision.sighting import sight


@pytest.fixture(scope="module")
def shown(tmp_path_factory, pipeline):
    folder = tmp_path_factory.mktemp("shown")
    live = save_showings(pipeline, folder / "live", 20, frames=3)
    return live, save_showings(pipeline, folder / "attack", 20, "print", frames=3)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, pipeline, shown):
    site = Installation(tmp_path_factory.mktemp("site"), pipeline)
    return site, site.command("commission", "--live", shown[0], "--attack", shown[1])


@pytest.fixture
def commissioned(site, first_run):
    shutil.copytree(first_run[0].state, site.state)
    return site


@pytest.fixture
def few_variants(monkeypatch):
    """For tests of what is done with a trial's result, and not of how well it adapts."""
    monkeypatch.setattr(adaptation, "VARIANTS", 30)
    monkeypatch.setattr(adaptation, "PORTRAIT_VARIANTS", 6)


def armed(site):
    with open_database(site.state) as database:
        return modes.armed(database)


def samples(site):
    with open_database(site.state) as database:
        return database.execute("SELECT count(*) FROM samples").fetchone()[0]


def commission(site, live, attack):
    return commission_from_folders(site.config, site.pipeline, live, attack, None)


def with_thresholds(site, **thresholds):
    """Upgrades the site to another liveness model."""
    bundle = copy_bundle(site.folder / "new", lambda m: m["thresholds"].update(thresholds))
    site.configure(f'[models]\nbundle = "{bundle}"')
    site.pipeline = Pipeline(site.config)


def test_a_pass_arms_that_mode_alone_and_writes_a_report(first_run):
    site, done = first_run
    assert armed(site) == {"vis": "commissioned"}
    (report,) = (site.state / "reports").iterdir()
    assert report.read_text().strip() == done.stdout.strip()
    assert "PASSED" in done.stdout
    assert "| Accepted: attack | 0/10 (0.0%) | 26% |" in done.stdout
    assert b"JFIF" not in (site.state / "nightgate.db").read_bytes()


def test_swapped_and_identical_folders_fail_and_change_nothing(site, shown):
    live, attack = shown
    assert "swapped" in site.refusal("commission", "--live", attack, "--attack", live)
    with pytest.raises(InputError, match="same pictures"):
        commission(site, live, live)
    assert (armed(site), samples(site)) == ({}, 0)


def test_an_accepted_attack_fails_and_disarms(site, shown):
    attack = shutil.copytree(shown[1], site.folder / "attack")
    for number in range(20, 26):
        save(filmed(showing(site.pipeline, number), 3), site.folder / "frames")
        shutil.move(site.folder / "frames/vis", attack / f"z{number}")
    arm_by_force(site.config)
    done = site.command("commission", "--live", shown[0], "--attack", attack, status=1)
    assert "Attacks were accepted" in done.stdout
    assert "vis" not in armed(site)


@pytest.mark.usefixtures("few_variants")
def test_one_caught_frame_does_not_hide_an_attack_that_gets_in(site, shown):
    attack = shutil.copytree(shown[1], site.folder / "attack")
    for number in range(20, 24):
        caught, flawless = (showing(site.pipeline, number, medium) for medium in ("print", None))
        save([caught, *filmed(flawless, 14)], site.folder / "frames")
        shutil.move(site.folder / "frames/vis", attack / f"z{number}")
    assert "Attacks were accepted" in commission(site, shown[0], attack).report


def test_a_correction_that_harms_the_held_out_portraits_is_dropped(pipeline, monkeypatch):
    """Taught the wrong way round, and with nothing to hold it back."""
    pairs = ([Pair(showing(pipeline, n, m), 0) for n in range(5)] for m in ("print", None))
    prints, people = ([sight(p, pipeline.detector).views[0].cut_out(30) for p in x] for x in pairs)
    monkeypatch.setattr(adaptation, "STIFFNESSES", [1e-3])
    monkeypatch.setattr(adaptation, "VARIANTS", 60)
    assert adaptation.adapt(pipeline.judge, pipeline.detector, prints, people).judge.heads == {}


def test_folders_must_suit_the_mode_and_the_cameras(site, shown):
    with pytest.raises(InputError, match="proves nothing for the night"):
        commission_from_folders(site.config, site.pipeline, *shown, "nir")
    site.configure('[cameras.nir]\ndriver = "v4l2"\npath = "video0"')
    with pytest.raises(InputError, match="configured cameras run in nir"):
        commission(site, *shown)


@pytest.mark.usefixtures("few_variants")
def test_many_frames_of_one_showing_count_once(site):
    for name, medium in (("live", None), ("attack", "print")):
        save_showings(site.pipeline, site.folder, 1, medium, frames=30)
        (site.folder / "0").rename(site.folder / name)
    result = commission(site, site.folder / "live", site.folder / "attack")
    assert " on 1 live and 1 attack presentations" in result.report
    assert "Only 0 attack presentations were left to test on" in result.report
    assert "A second live person is needed" in result.report
    assert armed(site) == {}


@pytest.mark.usefixtures("few_variants")
def test_too_few_to_test_never_undo_a_passed_commissioning(commissioned, pipeline):
    before, folder = samples(commissioned), commissioned.folder
    live, attack = (save_showings(pipeline, folder / str(m), 6, m) for m in (None, "print"))
    (live / "New folder").mkdir()
    with pytest.raises(InputError, match="keeps its last commissioning"):
        commission(commissioned, live, attack)
    assert (armed(commissioned), samples(commissioned)) == ({"vis": "commissioned"}, before)


@pytest.mark.usefixtures("few_variants")
def test_a_new_model_that_passes_on_the_stored_samples_takes_over(commissioned):
    with_thresholds(commissioned, attack_below=0.11)
    assert commissioned.play([]) == []
    tested = commissioned.events()[-1]
    assert (tested["reason"], tested["passed"]) == ("liveness_model_tested", True)
    assert armed(commissioned) == {"vis": "commissioned"}


@pytest.mark.usefixtures("few_variants")
def test_the_old_model_runs_while_the_new_one_fails(commissioned, pipeline):
    commissioned.enrol("Ada", COLLINS)
    with_thresholds(commissioned, attack_below=0.999999, live_from=0.9999999)
    for _ in range(2):
        events = commissioned.play(filmed(showing(pipeline, 0)))
        assert reasons(events, "fault") == ["liveness_model_refused"]
        assert grants(events) == ["Ada"]
    assert reasons(commissioned.events(), "audit").count("liveness_model_tested") == 1


def test_erasing_a_person_erases_their_samples_and_a_new_model_copes(commissioned, pipeline):
    ben = commissioned.enrol("Ben", HOPPER)
    with open_database(commissioned.state) as database:
        database.execute("INSERT OR IGNORE INTO likenesses SELECT ?, id FROM samples", [ben.id])
    commissioned.enrol("Ada", COLLINS)
    before = samples(commissioned)
    remove_person(commissioned.config, "Ada")
    assert samples(commissioned) == before / 2
    with open_database(commissioned.state) as database:
        database.execute("DELETE FROM samples")
    with_thresholds(commissioned, attack_below=0.11)
    events = commissioned.play(filmed(showing(pipeline, 0, "print")))
    assert reasons(events, "fault") == ["liveness_model_refused"]
    assert access(events)[0]["reason"].startswith("liveness_")


def test_samples_can_be_exported_and_forgotten(commissioned):
    out = commissioned.folder / "out"
    commissioned.command("commission", "--export", out)
    assert len(list_photos(out / "live")) + len(list_photos(out / "attack")) >= 3 * 30
    assert "Name a new folder" in commissioned.refusal("commission", "--export", out)
    assert reasons(commissioned.events(), "audit").count("samples_exported") == 1
    assert "Disarmed: vis" in commissioned.command("commission", "--forget").stdout
    assert (armed(commissioned), samples(commissioned)) == ({}, 0)
    assert reasons(commissioned.events(), "audit")[-1] == "commissioning_forgotten"


def test_half_an_instruction_is_refused(site):
    assert "both --live and --attack" in site.refusal("commission", "--live", site.folder)
    assert "No camera is configured" in site.refusal("commission")


@needs_data
def test_real_people_and_prints_pass_and_strangers_stay_live(site):
    folder = DATA / "liveness/nuaa-late"
    assert commission(site, folder / "live", folder / "print").passed
    clip = [{"vis": read_photo(path)} for path in list_photos(DATA / "clips/webcam-b-live")]
    assert reasons(site.play(clip)) == ["unknown_person"]


@needs_data
def test_people_seen_once_each_count_as_newcomers(site):
    live = read_presentations(site.pipeline, DATA / "nir-faces", "live", "nir")
    uses = [each.use for each in plan.divide(live, [], site.pipeline)]
    assert uses.count("newcomer") == 3


@needs_data
@pytest.mark.parametrize("camera", "abcdef")
def test_one_persons_odd_poses_are_no_second_person(pipeline, camera):
    alone = read_presentations(pipeline, DATA / f"liveness/webcam-{camera}/live", "live", "vis")
    assert "newcomer" not in [each.use for each in plan.divide(alone, [], pipeline)]
