import os
import pty
import shutil
from datetime import date

import numpy as np
import PIL.Image
import pytest
from support.site import json_lines, on_disk, sql
from test_photos import STORED

from edge.errors import InputError
from edge.matching import gallery
from edge.operations.consent import amend_consent, consents_of
from edge.operations.directory import rename_person, show_person
from edge.operations.export_people import export_people
from edge.operations.import_people.options import Options
from edge.operations.import_people.plan import plan_import
from edge.operations.import_people.run import run_import
from edge.operations.people import list_people, remove_person
from edge.operations.photos import photos_of, remove_numbered_photo
from edge.operations.rules import set_group, set_terms
from edge.simulate.people import COLLINS, HOPPER
from edge.store import people
from edge.store.database import open_database

BOTH = "id,name,photo\n0042,Ada,a.jpg\n7,Ben,b.jpg\n"


class NoModels:
    """In place of the pipeline, where no photo should be looked at."""


@pytest.fixture
def take(site):
    """Imports a CSV's text, or a path. Ada is in a.jpg and a2.jpg, and Ben in b.jpg."""
    shutil.copy(COLLINS, site.folder / "a.jpg")
    shutil.copy(HOPPER, site.folder / "b.jpg")
    PIL.Image.open(COLLINS).rotate(8).resize((400, 400)).save(site.folder / "a2.jpg", quality=40)

    def take(source, pipeline=site.pipeline, dry_run=False, **options):
        if isinstance(source, str):
            (site.folder / "staff.csv").write_text(source, encoding="utf-8")
            source = site.folder / "staff.csv"
        plan = plan_import(site.config, source, Options(**options))
        results = list(run_import(site.config, plan, pipeline, dry_run))
        assert len(results) == plan.steps
        return results

    return take


def outcomes(results):
    return " ".join(result.outcome for result in results)


def said(result):
    return " ".join(result.problems + result.notes)


def suspended(site):
    return [each.name for each in list_people(site.config) if each.terms.suspended]


def everything(site):
    tables = sql(site, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {table: sql(site, f"SELECT * FROM {table}") for (table,) in tables}


def folder_of(site, files):
    for name, source in files.items():
        (site.folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(site.folder / source, site.folder / "in" / name)
    return site.folder / "in"


def test_a_list_is_enrolled_and_a_second_import_changes_and_embeds_nothing(site, take):
    set_group(site.config, "Staff", {})
    text = (
        "id,name,photo,groups,card,valid until,suspended,extra time,consent\n"
        "0042,Ada,a.jpg;a2.jpg,staff,18:123,2047-12-25,no,x,2026-05-01\n7,Ben,b.jpg,,,,yes,,yes\n"
    )
    assert outcomes(take(text)) == "added added"
    ada = show_person(site.config, "0042")
    assert (ada.name, ada.photos, suspended(site)) == ("Ada", 2, ["Ben"])
    own = ada.terms
    assert (own.groups, own.card, own.valid_until) == (("Staff",), "18:123", date(2047, 12, 25))
    assert own.extra_time
    assert consents_of(site.config, "Ada")[0].consent.given == date(2026, 5, 1)
    before = everything(site)
    site.configure('[privacy]\nnotice = "one that they never saw"')
    assert outcomes(take(text, NoModels())) == "unchanged unchanged"
    assert everything(site) == before


def test_a_dry_run_foretells_each_row_and_stores_nothing(site, take):
    site.enrol("Ben", HOPPER)
    text = "id,name,photo,card\n1,Ada,a.jpg,5\n2,Twin,a2.jpg,6\n3,Cy,c.jpg,\n4,Ada,b.jpg,\n"
    before = everything(site)
    foretold = take(text, dry_run=True, sync=True)
    assert everything(site) == before
    assert outcomes(foretold) == outcomes(take(text, sync=True))
    assert outcomes(foretold) == "suspended added refused refused refused"
    assert "already enrolled as Ada" in said(foretold[3])


def test_every_orientation_and_format_enrols_as_the_same_person(site, take):
    portrait, names = PIL.Image.open(COLLINS), ["a.jpg"]
    for orientation, turn in STORED.items():
        (exif := PIL.Image.Exif())[0x0112] = orientation
        names.append(f"turned-{orientation}.jpg")
        portrait.transpose(turn).save(site.folder / names[-1], exif=exif)
    for name, mode in {
        "a.heic": "RGB",
        "a.webp": "RGB",
        "grey.png": "L",
        "cmyk.jpg": "CMYK",
    }.items():
        names.append(name)
        portrait.convert(mode).save(site.folder / name)
    names.append("50-megapixels.jpg")
    portrait.resize((7100, 7100), PIL.Image.Resampling.BILINEAR).save(site.folder / names[-1])
    results = take("id,name,photo\n" + "".join(f"1,Ada,{name}\n" for name in names))
    assert [result.problems for result in results] == [[]] * 13
    assert len({result.person for result in results}) == len(list_people(site.config)) == 1


def test_the_command_names_bad_rows_and_who_needs_a_better_photo(site, take):
    portrait = np.asarray(PIL.Image.open(COLLINS))
    PIL.Image.fromarray(np.hstack([portrait, portrait])).save(site.folder / "two.png")
    PIL.Image.new("RGB", (300, 300), "grey").save(site.folder / "wall.png")
    (site.folder / "cut.heic").write_bytes(b"\0\0\0\x18ftypheic")
    text = "Staff\r\nName;Photo;Group\r\nCy;two.png\r\nDi;wall.png\r\nEd;cut.heic\r\n"
    text += "Ben;b.jpg;Staf\r\nAda;a.jpg|gone.jpg\r\n"
    (site.folder / "staff.csv").write_text(text, encoding="utf-8-sig", newline="")
    done = site.command("people", "import", site.folder / "staff.csv", status=2)
    expected = [
        ("line 3, Cy: ", "two.png: 2 faces found"),
        ("line 4, Di: ", "wall.png: no face found (0 faces)"),
        ("line 5, Ed: ", "cut.heic is"),
        ("line 6, Ben: ", "no group 'Staf'"),
        ("line 7, Ada: ", "no photo 'gone.jpg'"),
        ("line 7, Ada: ", "In no group, and so let in at any door"),
    ]
    for line, (start, cause) in zip(done.stderr.splitlines(), expected, strict=True):
        assert (line.startswith(start), cause in line) == (True, True), line
    assert done.stdout.splitlines() == [
        "Who needs a better photo (4):",
        "  Cy (line 3): not enrolled",
        "  Di (line 4): not enrolled",
        "  Ed (line 5): not enrolled",
        "  Ada (line 7): enrolled from other photos",
        "New people: 1. New photos: 1. Refused: 4.",
    ]


def test_a_folder_for_each_person(site, take):
    files = {"Ada/1.jpg": "a.jpg", "Ada's twin/1.jpg": "a.jpg", "Ben/old/1.jpg": "b.jpg"}
    files |= {"Cy/notes.txt": "a.jpg", "__MACOSX/Ada/._1.jpg": "a.jpg", "loose.jpg": "b.jpg"}
    stray, ada, ben, cy, twin = take(folder_of(site, files))
    assert "nobody's folder" in said(stray)
    assert (ada.outcome, cy.needs_photo) == ("added", True)
    assert "already enrolled as Ada" in said(twin)
    assert "another folder, old" in said(ben)


def test_flat_photos_are_known_by_id_and_a_list_names_them_later(site, take):
    folder = folder_of(site, {"0042.JPG": "a.jpg", "Ben Hur.jpg": "b.jpg"})
    assert outcomes(take(folder)) == "added added"
    assert outcomes(take("id,name\n0042,Ada\n7,Ben Hur", NoModels())) == "updated updated"
    assert outcomes(take(folder, NoModels())) == "unchanged unchanged"
    known = [(each.external_id, each.name) for each in list_people(site.config)]
    assert known == [("0042", "Ada"), ("7", "Ben Hur")]


def test_a_list_inside_the_folder_is_not_overlooked(site, take):
    folder = folder_of(site, {"photos/1.jpg": "a.jpg"})
    (folder / "staff.csv").write_text("name,photo,suspended\nAda,1.jpg,yes")
    assert (outcomes(take(folder)), suspended(site)) == ("added", ["Ada"])


def test_dropped_zeros_warn_and_make_no_second_record(site, take):
    take("id,name,photo\n0042,Ada,a.jpg")
    (same,) = take("id,name,photo\n42,Ada,a.jpg", NoModels(), sync=True)
    (other,) = take("id,name,photo\n042,Ben,b.jpg")
    assert outcomes([same, other]) == "unchanged added"
    assert all("only in leading zeros from Ada's 0042" in said(each) for each in (same, other))
    assert [each.external_id for each in list_people(site.config)] == ["0042", "042"]


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("ids", [("", ""), ("1", "2")])
def test_two_people_may_share_a_name(site, take, ids, by_hand):
    if by_hand:
        site.enrol("Ada", site.folder / "b.jpg")
    text = "id,name,photo,card\n{},Ada,a.jpg,1\n{},Ada,b.jpg,2\n".format(*ids)
    assert outcomes(take(text)) == ("updated added" if by_hand else "added added")
    assert sorted(each.terms.card for each in list_people(site.config)) == ["1", "2"]
    assert outcomes(take(text, NoModels(), sync=True)) == "unchanged unchanged"
    assert "Cannot tell" in said(take("name,card\nAda,3")[0])


@pytest.mark.parametrize("row", ["1,Ben,b.jpg", "1,Ben,gone.jpg", ",Ada,b.jpg", "1,Ada,b.jpg"])
def test_another_face_never_takes_over_a_record(site, take, row):
    take("id,name,photo\n1,Ada,a.jpg")
    before = everything(site)
    assert outcomes(take(f"card,id,name,photo\n9,{row}")) == "refused"
    assert everything(site) == before


@pytest.mark.parametrize("name", ["New Hire", "Dr Eve A", "Ben King"])
def test_another_name_on_a_known_id_takes_no_face_and_hides_no_leaver(site, take, name):
    take("id,name,photo\n3,Dr Ada A King,a.jpg\n4,Ben King,b.jpg")
    before, text = everything(site), f"id,name,photo\n3,{name},\n4,Ben King,"
    assert "people rename" in said(take(text)[0])
    assert everything(site) == before
    for first in ("suspended ", ""):
        assert outcomes(take(text, sync=True)) == f"{first}refused unchanged"
        assert suspended(site) == ["Dr Ada A King"]


def test_a_photo_or_our_own_id_shows_that_a_new_name_is_theirs(site, take):
    own_id = take("id,name,photo\n3,Ada,a.jpg")[0].person.id
    for old, row in (("Ada", "Eve,a.jpg,"), ("Eve", "Ida,a2.jpg,"), ("Ida", f"Una,,{own_id}")):
        result = take(f"id,name,photo,nightgate id\n3,{row}", sync=True)[-1]
        assert (f"Replaces the name '{old}'" in said(result), suspended(site)) == (True, [])
    take("id,name,photo\n3,New Hire,b.jpg", sync=True)
    assert suspended(site) == ["Una"]


@pytest.mark.parametrize(
    "row",
    [
        "7,Robert,,Leavers,left",
        "7,Robert,,,left",
        "7,Hur, Ben,,,left",
        "7,Ben,,,left,in May",
        '7,"Ben,,,left',
    ],
)
def test_a_leavers_id_is_enough_to_suspend_them(site, take, row):
    take(BOTH)
    (result,) = take(f"id,name,photo,groups,status\n{row}")
    assert (result.changed, suspended(site)) == (["suspended"], ["Ben"])


def test_a_suspension_that_cannot_be_applied_is_told_and_a_sync_spares_nobody(site, take):
    take(BOTH)
    text = "id,name,extra time,suspended\n0042,Ada,,\n7,Hur, Ben,no,yes\n9,Nobody,,yes"
    assert ["NOT suspended" in said(each) for each in take(text)] == [False, True, True]
    assert suspended(site) == []
    take(text, sync=True)
    assert suspended(site) == ["Ben"]


def test_with_groups_on_site_a_list_without_them_says_what_it_grants(site, take):
    assert said(take("name,photo\nAda,a.jpg")[0]) == ""
    set_group(site.config, "Staff", {})
    assert "any door" in said(take("name,photo\nBen,b.jpg")[0])


def test_a_file_that_stands_in_for_another_computers_is_named(site, take):
    (result,) = take("name,photo\nAda,C:\\HR\\Temps\\a.jpg")
    assert f"{site.folder / 'a.jpg'} is taken for it" in said(result)


def test_photos_beside_a_list_that_is_no_csv_are_not_enrolled_without_it(site, take):
    folder = folder_of(site, {"Ada.jpg": "a.jpg"})
    (folder / "README.txt").write_text("Photos from HR.\n\tOne each, by name\nAsk:\tthe desk\n")
    lists = {f"staff.{each}": b"" for each in ("xlsx", "XLS", "ods", "numbers", "tsv")}
    lists["unicode.txt"] = "Wer\tBis\r\nAda\t2027\r\n".encode("utf-16")
    lists["commas.txt"] = "name,groups\nAda,Staff".encode("utf-8-sig")
    for name, content in lists.items():
        (folder / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name} looks like the list"):
            take(folder)
        (folder / name).unlink()
    assert outcomes(take(folder)) == "added"


@pytest.mark.parametrize("agreed", ["yes", "2026-05-01"])
def test_an_old_list_does_not_undo_a_renewed_consent(site, take, agreed):
    text = "id,name,photo,consent,consent until\n1,Ada,a.jpg,{},{}"
    (first,) = take(text.format(agreed, "2040-01-01"))
    assert "ends on 2040-01-01, and they will then be erased" in said(first)
    amend_consent(site.config, "Ada", {"until": date(2050, 1, 1), "notice": "B"})
    for old in ((agreed, "2040-01-01"), ("2025-01-01", "2026-01-01")):
        (again,) = take(text.format(*old))
        assert (again.outcome, "later consent" in said(again)) == ("unchanged", True)
    assert take(text.format("yes", "none"))[0].changed == ["consent"]
    last = consents_of(site.config, "Ada")[-1].consent
    assert (last.notice, last.until) == ("B", None)


def test_someone_with_no_photo_is_named_and_can_be_given_one(site, take):
    take("id,name,photo\n1,Ada,a.jpg")
    sql(site, "DELETE FROM templates")
    assert take("id,name,photo\n1,Ada,a.jpg")[0].locked_out
    assert outcomes(take("id,name,photo\n1,Ben,b.jpg")) == "refused"
    (result,) = take("id,name,photo\n1,Ada,a2.jpg")
    assert (result.photos_added, result.problems) == (1, [])


def test_a_face_that_the_grown_gallery_allows_is_not_left_for_a_second_import(
    site, take, monkeypatch
):
    # Thresholds rise with the gallery. Here one photo is a lookalike of everyone, and two are not.
    monkeypatch.setattr(gallery, "threshold", lambda _tail, size, _rate: -1 if size < 2 else 0.9)
    text = "id,name,photo\n1,Ada,a.jpg\n2,Ben,b.jpg\n1,Ada,a2.jpg"
    assert [(each.name, each.outcome) for each in take(text)][-1] == ("Ben", "added")
    assert outcomes(take(text, NoModels())) == "unchanged unchanged unchanged"


def test_a_name_that_the_spreadsheet_lost_replaces_none(site, take):
    take("id,name,photo\n1,Łucja,a.jpg\n2,王伟,b.jpg")
    for lost in ("1,?ucja\n2,??", "1,#NAME?\n2,#N/A"):
        assert outcomes(take(f"id,name\n{lost}")) == "refused refused"


def test_rows_of_one_person_that_disagree_are_refused(site, take):
    first, second = take("id,name,photo,card\n1,Ada,a.jpg,5\n1,Ada,a2.jpg,6")
    assert "is on line 2 and line 3" in said(first) == said(second)
    text = "name,photo,card\nAda,a.jpg,5\nAda,a2.jpg,6"
    assert [outcomes(take(text)) for _ in "12"] == ["added refused", "unchanged refused"]


def test_a_row_renames_and_swaps_cards_but_an_empty_cell_widens_nothing(site, take):
    set_group(site.config, "Staff", {})
    take("id,name,photo,card,groups\n1,Ada,a.jpg,5,Staff\n2,Ben,b.jpg,6,Staff")
    ada, _ = take("id,name,card,groups\n1,Ada King,6,\n2,Ben,5,any door", NoModels())
    assert (ada.changed, "write `any door`" in said(ada)) == (["name", "card"], True)
    found = [(each.name, each.terms.card, each.terms.groups) for each in list_people(site.config)]
    assert found == [("Ada King", "6", ("Staff",)), ("Ben", "5", ())]
    set_group(site.config, "Any door", {"hours": "Mon 08:00-09:00"})
    take("id,name,groups\n2,Ben,any door")
    assert show_person(site.config, "Ben").terms.groups == ("Any door",)
    assert "is Ben's" in said(take("id,name,card\n1,Ada King,5")[0])


def test_what_was_done_by_hand_is_not_undone_by_the_same_folder(site, take):
    folder = folder_of(site, {"Ada/1.jpg": "a.jpg", "Ada/2.jpg": "a2.jpg"})
    take(folder)
    remove_numbered_photo(site.config, "Ada", photos_of(site.config, "Ada")[1].number)
    rename_person(site.config, "Ada", "Ada King")
    assert outcomes(take(folder, NoModels(), sync=True)) == "unchanged"


def test_a_sync_suspends_leavers_only_after_its_preview(site, take):
    take(BOTH)
    (path := site.folder / "now.csv").write_text("id,name\n0042,Ada")
    command = ("people", "import", path, "--sync")
    unasked = site.command(*command, status=2, input="y\n").stderr
    assert "Ben (7) is not listed: suspend\nError: Suspend 1 and resume 0?" in unasked
    for answer, status, expected in ((b"n\n", 2, []), (b"y\n", 0, ["Ben"])):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        site.command(*command, status=status, stdin=terminal)
        os.close(keyboard), os.close(terminal)
        assert suspended(site) == expected
    assert "Still suspended as a leaver" in said(take(BOTH)[1])
    path.write_text(BOTH)
    results = json_lines(site.command(*command, "--yes", "--json"))
    assert ([each["changed"] for each in results], suspended(site)) == ([[], ["suspended"]], [])


def test_a_mistake_in_a_row_neither_makes_a_leaver_nor_stops_a_suspension(site, take):
    take(BOTH)
    text = "id,name,until,suspended\n0042,Ada,soon,no\n7,Ben,soon,yes"
    assert (outcomes(take(text, sync=True)), suspended(site)) == ("refused refused", ["Ben"])


@pytest.mark.parametrize("before", [None, "id,name,suspended\n7,Ben,yes", "id,name\n0042,Ada"])
def test_a_suspension_by_hand_outlasts_every_import(site, take, before):
    take(BOTH)
    if before:
        take(before, sync="Ben" not in before)
        assert suspended(site) == ["Ben"]
    set_terms(site.config, "Ben", {"suspended": True})
    for sync in (False, True):
        take("id,name,suspended\n0042,Ada,no\n7,Ben,yes", sync=sync)
        _, ben = take("id,name,suspended\n0042,Ada,no\n7,Ben,no", sync=sync)
        assert (suspended(site), "by hand" in said(ben)) == (["Ben"], True)


def test_a_list_lifts_its_own_suspension(site, take):
    take("name,photo,active\nAda,a.jpg,no")
    assert outcomes(take("name,photo\nAda,a.jpg")) == "unchanged"
    assert (outcomes(take("name,active\nAda,yes")), suspended(site)) == ("updated", [])


def test_the_erased_leave_no_trace_and_come_back_only_on_request(site, take):
    text = "id,name,photo\n00918273,Adalind Quoxley,a.jpg\n7,Ben,b.jpg\n"
    ada = take(text)[0].person
    rename_person(site.config, ada.id, "Adalind Vexham")
    (digest,) = sql(site, f"SELECT digest FROM photo_files WHERE person_id = '{ada.id}'")[0]
    exported = "".join(export_people(site.config))
    remove_person(site.config, ada.id)
    for sync in (False, True):
        assert outcomes(take(text, NoModels(), sync=sync)) == "skipped unchanged"
    assert outcomes(take(exported, NoModels())) == "skipped unchanged"
    for row in ("918273,A. Q.,a2.jpg", ',"Quoxley, Adalind",a2.jpg', "5,Someone,a.jpg"):
        assert outcomes(take(f"id,name,photo\n{row}", NoModels())) == "skipped"
    assert outcomes(take(folder_of(site, {"adalind_vexham.jpg": "a2.jpg"}))) == "skipped"
    traces = ("adalind", "quoxley", "vexham", "918273", ada.id, digest)
    assert [trace for trace in traces if trace.encode() in on_disk(site).lower()] == []
    assert outcomes(take(text, enrol_again=["00918273"])) == "added unchanged"
    assert "person_enrolled_again" in [event["reason"] for event in site.events()]
    assert outcomes(take(text, NoModels())) == "unchanged unchanged"


def test_an_erased_namesake_stays_erased_and_one_with_another_id_is_welcome(site, take):
    text = "id,name,photo\n,Ada,a.jpg\n,Ada,b.jpg\n"
    remove_person(site.config, take(text)[0].person.id)
    assert outcomes(take(text)) == "unchanged skipped"
    rename_person(site.config, "Ada", "Ben")
    assert outcomes(take("id,name,photo\n7,Ben,b.jpg")) == "updated"
    remove_person(site.config, "7")
    assert outcomes(take("id,name,photo\n8,Ben,a2.jpg")) == "added"


def test_someone_erased_in_mid_import_stays_erased(site, take):
    take(BOTH)
    results = run_import(
        site.config, plan_import(site.config, site.folder / "staff.csv", Options())
    )
    next(results)
    remove_person(site.config, "Ben")
    assert outcomes(results) == "skipped"


def test_the_fleets_people_are_left_alone(site, take):
    ada = site.enrol("Ada", COLLINS)
    sql(site, "UPDATE people SET from_fleet = 1")
    text = f"id,name,photo,suspended\n,Ada,a2.jpg,yes\n{ada.id},Eve,,yes\n5,Ada,a2.jpg,yes"
    assert outcomes(take(text)) == "skipped skipped refused"
    assert outcomes(take("name,photo\nBen,b.jpg", sync=True)) == "added"
    with open_database(site.state) as database:
        now = people.get(database, ada.id)
    assert (now.name, now.photos, now.terms.suspended, now.external_id) == ("Ada", 1, False, None)


def test_nobody_is_enrolled_against_their_word_or_without_a_required_consent(site, take):
    site.configure("[privacy]\nrequire_consent = true")
    no, blank, yes = take("name,photo,consent\nAda,a.jpg,no\nAda,a.jpg,\nBen,b.jpg,Yes")
    assert ("not agreed" in said(no), "no consent on record" in said(blank)) == (True, True)
    assert [each.person for each in list_people(site.config)] == [yes.person]


def test_an_export_has_everyone_once_though_namesakes_straddle_its_pages(site, monkeypatch):
    monkeypatch.setattr("edge.operations.export_people.PAGE", 2)
    with open_database(site.state) as database:
        ids = [people.add(database, name).id for name in ("Zoë", "ada", "Ada", "Ada", "Ben")]
        database.execute("UPDATE people SET added = '2027'")
    _, *lines = export_people(site.config)
    assert [line.split('"')[-2] for line in lines] == [*sorted(ids[1:4]), ids[4], ids[0]]


def test_an_export_keeps_formulas_as_text_and_imports_with_no_change(site, take):
    set_group(site.config, "+night", {})
    take(
        "id,name,photo,groups,card,from,suspended,consent,consent until\n"
        "0042,=1+1,a.jpg,+night,18:123,2027-01-02,yes,2026-05-01,2047-01-01\n,=1+1,b.jpg,,,,,yes\n"
    )
    site.command("people", "export", "--out", path := site.folder / "out.csv")
    text = path.read_text(encoding="utf-8")
    assert (text.count('"\'=1+1"'), text[0], path.stat().st_mode & 0o77) == (2, "\ufeff", 0)
    assert '"\'+night","18","123"' in text
    assert "exists already" in site.refusal("people", "export", "--out", path)
    before = everything(site)
    results = take(path, NoModels(), sync=True)
    assert [(each.outcome, said(each)) for each in results] == [("unchanged", "")] * 2
    assert everything(site) == before
