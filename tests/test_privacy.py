"""Consent, one person's data, and erasure."""

import csv
import io
import json
import random
import sqlite3
import threading
import zipfile
from contextlib import closing
from datetime import date
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from support.acting import filmed, nobody, only, scene
from support.peers import wait_until
from support.site import access, grants, reasons, sql
from support.traces import enrol_in_full, found_in_folder, keep_pair
from test_daemon import fit_cameras

from edge.errors import InputError, StoreError
from edge.operations.consent import (
    amend_consent,
    consents_of,
    give_consent,
    new_consent,
    without_consent,
)
from edge.operations.enrol import enrol, read_templates
from edge.operations.people import erase, list_people, remove_person
from edge.operations.personal_data import export_person
from edge.operations.photos import photos_of
from edge.simulate.people import COLLINS, HOPPER
from edge.store import events, outbox, people, wipe
from edge.store.database import open_database, snapshot, transaction
from edge.store.events import Event


def crowd(site, count, visits):
    """Enough to make SQLite move rows between pages."""
    chance = random.Random(0)
    with open_database(site.state) as database, transaction(database):
        with patch("secrets.token_hex", lambda size: chance.randbytes(size).hex()):
            folk = [people.add(database, chance.randbytes(9).hex()) for _ in range(count)]
        for _ in range(visits):
            events.append(database, Event("access", {}, chance.choice(folk)), False)
    return folk


def test_beside_a_daemon_erasure_leaves_no_byte_and_reaches_the_outbox(site, broker):
    broker.close()
    traces = enrol_in_full(site)
    visit = only("vis", scene(site.pipeline, COLLINS))
    fit_cameras(site, filmed(visit, 15) + nobody(visit))
    with site.process("run"):
        wait_until(lambda: grants(site.events()))
        assert found_in_folder(site, traces) == traces
        site.command("people", "remove", "staff-77123")
        assert found_in_folder(site, traces) == []
        seen = len(site.events())
        wait_until(lambda: "unknown_person" in reasons(site.events()[seen:]))
        assert found_in_folder(site, traces) == []
    with open_database(site.state) as database:
        waiting = [event.to_dict() for event in outbox.unsent(database, 1000).values()]
    assert set(grants(access(waiting))) == {None}
    assert found_in_folder(site, traces) == []


def test_a_database_with_auto_vacuum_is_wiped_unharmed(site):
    (person,) = crowd(site, 1, 0)
    with closing(sqlite3.connect(site.state / "nightgate.db")) as database:
        # Enough pages for a second pointer map, which starts as a b-tree page does.
        database.executescript(
            "PRAGMA journal_mode = DELETE; PRAGMA page_size = 2048; PRAGMA auto_vacuum = FULL;"
            "VACUUM; CREATE TABLE filler (a);"
            f"INSERT INTO filler VALUES {', '.join(['(zeroblob(1500))'] * 700)}"
        )
    remove_person(site.config, person.id)
    assert sql(site, "PRAGMA integrity_check") == [("ok",)]
    assert found_in_folder(site, [person.id.encode(), person.name.encode()]) == []


def test_the_wipe_clears_the_copies_that_secure_delete_leaves(site):
    gone = crowd(site, 600, 12_000)[:300]
    traces = [text.encode() for person in gone for text in (person.id, person.name)]
    with open_database(site.state) as database, transaction(database):
        for person in gone:
            erase(database, site.config, person)
    assert found_in_folder(site, traces)
    with open_database(site.state) as database:
        assert wipe.is_owed(database)
        wipe.wipe(database, "They are")
        assert not wipe.is_owed(database)
    assert found_in_folder(site, traces) == []
    assert sql(site, "PRAGMA integrity_check") == [("ok",)]
    assert sql(site, "SELECT count(*) FROM events WHERE type = 'access'") == [(12_000,)]


def test_wiping_beside_a_writer_that_checkpoints_harms_nothing(site, monkeypatch):
    monkeypatch.setattr(wipe, "PAGES_READ", 8)
    monkeypatch.setattr(wipe, "PAGES_WRITTEN", 4)
    folk, stop, written = crowd(site, 100, 2000), threading.Event(), []

    def write():
        with open_database(site.state) as database:
            while not stop.wait(0.003):
                with transaction(database):
                    for person in folk[::5]:
                        events.append(database, Event("door", {}, person), False)
                written.append(len(folk[::5]))
                database.execute("PRAGMA wal_checkpoint(PASSIVE)")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for person in folk[:11]:
            remove_person(site.config, person.id)
    finally:
        stop.set()
        writer.join()
    assert sql(site, "PRAGMA integrity_check") == [("ok",)]
    assert sql(site, "SELECT count(*) FROM events WHERE type = 'door'") == [(sum(written),)]
    assert found_in_folder(site, [person.id.encode() for person in folk[:11]]) == []


def test_a_reader_that_keeps_traces_alive_is_reported(site, monkeypatch):
    monkeypatch.setattr(wipe, "PATIENCE_S", 0.1)
    (person,) = crowd(site, 1, 600)
    with open_database(site.state) as reader:
        with snapshot(reader):
            reader.execute("SELECT * FROM people").fetchall()
            with pytest.raises(StoreError, match="traces remain"):
                remove_person(site.config, person.id)
        assert list_people(site.config) == []
        assert wipe.is_owed(reader)


def test_consent_is_kept_once_with_its_history_and_who_recorded_it(site):
    site.configure('[privacy]\nnotice = "2027-01"')
    (person,) = crowd(site, 1, 0)
    assert without_consent(site.config) == [person]
    for _ in range(2):
        give_consent(site.config, person.id, new_consent(site.config))
    done = site.command("people", "consent", person.id, "--notice", "B", "--until", "2099-12-31")
    assert "until 2099-12-31, after which they are erased" in done.stdout
    first, second = consents_of(site.config, person.id)
    assert (first.consent.notice, second.consent.notice) == ("2027-01", "B")
    assert first.by.startswith("user ")
    assert reasons(site.events(), "audit") == ["consent_recorded"] * 2
    assert without_consent(site.config) == []
    with pytest.raises(InputError, match="over already"):
        new_consent(site.config, until=date(2020, 1, 1))


def test_a_new_consent_keeps_what_is_left_unsaid(site):
    site.configure('[privacy]\nnotice = "C"')
    site.enrol("Ada", COLLINS)
    amend_consent(site.config, "Ada", {"notice": "A", "purpose": "Vault"})
    amend_consent(site.config, "Ada", {"until": (end := date(2099, 1, 1))})
    amend_consent(site.config, "Ada", {"notice": "B"})
    amend_consent(site.config, "Ada", {}, is_new=True)
    made = read_templates(site.pipeline, [COLLINS])
    enrol(site.config, site.pipeline, "Ada", made, consent=new_consent(site.config, "D", "Vault"))
    site.command("people", "consent", "Ada", "--until", "none")
    kept = [each.consent for each in consents_of(site.config, "Ada")]
    assert [each.notice for each in kept] == list("AABCDD")
    assert [each.until for each in kept] == [None, end, end, end, end, None]
    assert {each.purpose for each in kept} == {"Vault"}


def test_consent_is_asked_for_only_where_it_is_required(site):
    site.enrol("Ada", COLLINS)
    site.configure("[privacy]\nrequire_consent = true")
    with pytest.raises(InputError, match="--consent"):
        site.enrol("Ben", HOPPER)
    assert [each.name for each in list_people(site.config)] == ["Ada"]
    site.command("people", "add", "Ben", HOPPER, "--consent")
    assert [each.name for each in without_consent(site.config)] == ["Ada"]


def test_an_export_holds_all_of_that_person_and_nothing_of_others(site):
    enrol_in_full(site)
    keep_pair(site, ben := site.enrol("Ben", HOPPER))
    person = export_person(site.config, "STAFF-77123", file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    pictures = ["pairs/1-nir.png", "pairs/1-vis.png", "photos/1.png"]
    assert sorted(held) == ["events.csv", *pictures[:2], "person.json", pictures[2]]
    record = json.loads(held["person.json"])
    assert (record["name"], record["access"]["card"]) == (person.name, "479:24182")
    assert record["consents"][0]["consent"]["notice"] == "signed-form-4711"
    assert len(record["templates"][0]["embeddings"]["vis"]) == 128
    crop = cv2.imdecode(np.frombuffer(held["photos/1.png"], np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(crop, photos_of(site.config, person.id)[0].crop)
    rows = list(csv.DictReader(io.StringIO(held["events.csv"].decode("utf-8-sig"))))
    assert (rows[0]["reason"], rows[-1]["reason"]) == ("person_added", "person_exported")
    assert ben.id.encode() not in b"".join(held.values())
