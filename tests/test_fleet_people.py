"""One list of people, across terminals and a real mosquitto."""

import json
import shutil
import sqlite3
from datetime import date

import pytest
from support.acting import filmed, only, scene
from support.fleet import connect, linked, names
from support.peers import wait_until
from support.site import grants, json_lines, on_disk, reasons, sql

from edge.access.rules import Terms
from edge.errors import ConfigError, InputError, OldStoreError
from edge.fleet import sealing, topics
from edge.fleet.messages import Grant, Parcel, bucket_of
from edge.mqtt import follower
from edge.operations import rules
from edge.operations.fleet.copy import Copy, read_membership
from edge.operations.fleet.setup import retire
from edge.operations.latches import set_latch
from edge.operations.people import list_people, remove_person
from edge.simulate.people import COLLINS, HOPPER
from edge.values import Pair

NAME = 'Ada/#+ "O\'Neil" [b]'


def visit(site):
    return filmed(only("vis", scene(site.pipeline, COLLINS)), 4)


def test_enrol_change_and_revoke_once_from_the_command_line(fleet, site):
    near, away = fleet.add("near"), fleet.add("away")
    fleet.run(near)
    assert "Sent to the broker" in site.command("people", "add", NAME, COLLINS).stderr
    (ada,) = list_people(site.config)
    with linked(away):
        wait_until(lambda: names(near) == names(away) == [NAME])
    assert grants(away.play(visit(site))) == [NAME]
    # As a name, and a JPEG in base64, would show if they were not sealed.
    assert not any(b"O'Neil" in each or b"4AAQSkZJRg" in each for each in fleet.held().values())
    site.command("people", "set", ada.id, "--suspend")
    wait_until(lambda: list_people(near.config)[0].terms.suspended)
    site.command("people", "remove", ada.id)
    fleet.wait_in_step("near")
    assert names(near) == []
    assert topics.person(ada.id) not in fleet.held()
    assert json_lines(site.command("fleet", "people", "--json")) == [
        {"id": ada.id, "revoked": True, "not_yet_at": ["away"]}
    ]
    _, first, second = site.command("fleet", "status").stdout.splitlines()
    assert (first.split()[:2], second.split()[:2]) == (["away", "offline"], ["near", "online"])
    assert "revocations not applied: 1" in first
    fleet.run(away)
    fleet.wait_in_step("away")
    assert names(away) == []
    near.command("privacy", "purge")
    assert b"O'Neil" not in on_disk(site) + on_disk(near)


def test_a_change_that_reaches_no_broker_says_so(fleet, site):
    site.enrol("Ada", COLLINS)
    fleet.stop_broker()
    assert "NO TERMINAL HAS IT" in site.command("people", "remove", "Ada", status=2).stderr


def test_a_terminal_holds_only_those_whom_its_groups_reach(fleet, site):
    north, south = fleet.add("north-1"), fleet.add("south-1")
    rules.set_group(south.config, "Own", {})
    rules.set_group(site.config, "Staff", {"terminals": ("north-*",)})
    site.enrol("Ada", COLLINS), site.enrol("Ben", HOPPER)
    rules.set_terms(site.config, "Ada", {"groups": ("Staff",)})
    fleet.run(north), fleet.run(south), fleet.sync()
    fleet.wait_in_step("north-1", "south-1")
    assert (names(north), names(south)) == (["Ada", "Ben"], ["Ben"])
    rules.set_group(site.config, "Staff", {"terminals": ("south-*",)})
    assert fleet.sync() == 1
    wait_until(lambda: (names(north), names(south)) == (["Ben"], ["Ada", "Ben"]))
    assert sorted(rules.read_rules(south.config)[0].groups) == ["Own", "Staff"]


def test_an_emptied_broker_deletes_nobody_and_is_refilled(fleet, site):
    old = fleet.add("old")
    site.enrol("Ada", COLLINS)
    fleet.run(old), fleet.sync()
    wait_until(lambda: names(old))
    for topic in fleet.held("nightgate-fleet/#"):
        fleet.publish(topic, b"", retain=True)
    fleet.stop_broker(empty=True)
    fleet.start_broker()
    wait_until(lambda: "nightgate/old/progress" in fleet.held())
    assert names(old) == ["Ada"]
    new = fleet.add("new")
    fleet.run(new)
    wait_until(lambda: names(new) == ["Ada"])
    assert fleet.sync() == 0


def test_no_old_message_brings_back_someone_who_was_revoked(fleet, site):
    old = fleet.add("old")
    ada = site.enrol("Ada", COLLINS)
    fleet.sync()
    before = fleet.held("nightgate-fleet/#")
    remove_person(site.config, "Ada")
    site.enrol("Ben", HOPPER)
    new = fleet.add("new")
    with linked(old):
        fleet.wait_in_step("old")
    for topic, payload in before.items():
        fleet.publish(topic, payload, retain=True)
    fleet.run(old), fleet.run(new)
    wait_until(lambda: (p := fleet.overview().terminals["new"].progress) and p.rules >= 0)
    assert (names(old), names(new)) == (["Ben"], [])
    fleet.sync()
    fleet.wait_in_step("old", "new")
    assert names(old) == names(new) == ["Ben"]
    assert sql(old, f"SELECT wanted FROM fleet_people WHERE id = '{ada.id}'") == [(None,)]


def test_a_retired_terminals_files_read_nothing_new_and_forge_nothing(fleet, site):
    stolen, good = fleet.add("gate"), fleet.add("good", '"lockdown"')
    own = read_membership(stolen.config)
    topic = topics.of("gate", "key")
    parcel = Parcel.model_validate_json(sealing.verify(own.operator, topic, fleet.held()[topic]))
    old_key = Grant.model_validate_json(sealing.unwrap(own.private_key, topic, parcel.grant)).key

    def readable():
        held = fleet.held("nightgate-fleet/#").items()
        return [at for at, payload in held if sealing.unseal(old_key, at, payload[64:])]

    ada = site.enrol("Ada", COLLINS)
    fleet.sync()
    assert sorted(readable()) == [topics.person(ada.id), topics.RULES]
    fleet.run(good)
    site.command("fleet", "retire", "gate")
    site.enrol("Ben", HOPPER)
    replacement = fleet.add("gate", folder="replacement")
    assert readable() == []
    parcel = Parcel.model_validate_json(fleet.held()[topic][64:])
    assert sealing.unwrap(own.private_key, topic, parcel.grant) is None
    with connect(stolen) as thief:
        thief.subscribe(["#"])
        forged = ("nightgate/gate/event", "nightgate/good/command", topics.index(0))
        tickets = [thief.publish(each, "{}") for each in forged]
        thief.flush()
        assert ([each.accepted for each in tickets], list(thief.receive())) == ([False] * 3, [])
    fleet.run(replacement)
    wait_until(lambda: names(good) == names(replacement) == ["Ada", "Ben"])


def test_a_terminal_can_write_only_its_own_reports(fleet):
    gate = fleet.add("gate")
    fleet.add("other")
    others = ("nightgate/other/event", "nightgate/gate/command", "nightgate/gate/key", topics.RULES)
    with connect(gate) as connection:
        tickets = [connection.publish(each, "{}") for each in ("nightgate/gate/event", *others)]
        connection.flush()
    assert [each.accepted for each in tickets] == [True, False, False, False, False]


def test_a_revocation_holds_though_the_disk_refuses_it(fleet, site, monkeypatch):
    gate = fleet.add("gate")
    site.enrol("Ada", COLLINS)
    terminal = fleet.run(gate)
    fleet.sync()
    wait_until(lambda: terminal.roster.people == 1)

    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(Copy, "apply_index", full)
    remove_person(site.config, "Ada"), fleet.sync()
    wait_until(lambda: "fleet_unsaved" in terminal.desk.state().faults)
    for number, images in enumerate(visit(site)):
        terminal.handle(Pair(images, number / 15))
    assert wait_until(lambda: reasons(gate.events())) == ["unknown_person"]


def test_a_terminal_with_other_models_embeds_the_crop_anew(fleet, site):
    gate = fleet.add("gate")
    site.enrol("Ada", COLLINS)
    sql(site, "UPDATE templates SET model = 'another'")
    fleet.sync()
    with linked(gate):
        wait_until(lambda: names(gate))
    assert sql(gate, "SELECT model FROM templates") == [(site.pipeline.bundle.embedding_version,)]
    assert grants(gate.play(visit(site))) == ["Ada"]


def test_a_restored_terminal_admits_nobody_until_it_has_synced(fleet, site):
    gate = fleet.add("gate")
    set_latch(gate.config, "restored", on=True)
    fleet.stop_broker(empty=True)
    fleet.start_broker()
    terminal = fleet.run(gate)
    wait_until(lambda: "nightgate/gate/progress" in fleet.held())
    assert terminal.desk.state().latches == ["restored"]
    fleet.sync()
    wait_until(lambda: terminal.desk.state().latches == [])


def test_an_operators_older_store_revives_nobody(fleet, site):
    gate = fleet.add("gate")
    site.enrol("Ada", COLLINS), site.enrol("Ben", HOPPER)
    shutil.copy(site.state / "nightgate.db", site.folder / "older.db")
    rules.set_terms(site.config, "Ben", {"valid_until": date(2020, 1, 1)})
    remove_person(site.config, "Ada"), fleet.sync()
    shutil.copy(site.folder / "older.db", site.state / "nightgate.db")
    with pytest.raises(OldStoreError, match="older than the fleet"):
        fleet.sync()
    fleet.sync(force=True)
    fleet.run(gate), fleet.wait_in_step("gate")
    assert names(site) == names(gate) == ["Ben"]
    assert list_people(gate.config)[0].terms.suspended


def test_a_lost_brokers_folder_is_made_again(fleet, site):
    gate = fleet.add("gate")
    fleet.stop_broker()
    shutil.rmtree(fleet.folder)
    assert "`nightgate fleet init` remakes it" in site.refusal("fleet", "retire", "gate")
    site.command("fleet", "init")
    fleet.start_broker(), fleet.run(gate)
    site.command("fleet", "status")
    fleet.wait_in_step("gate")


def test_someone_whose_newer_record_is_withheld_is_denied(fleet, site):
    gate = fleet.add("gate")
    topic = topics.person(site.enrol("Ada", COLLINS).id)
    fleet.sync()
    with linked(gate):
        fleet.wait_in_step("gate")
    old = fleet.held()[topic]
    rules.set_terms(site.config, "Ada", {"extra_time": True}), fleet.sync()
    fleet.publish(topic, old, retain=True)
    fleet.run(gate)
    wait_until(lambda: list_people(gate.config)[0].terms.suspended)
    fleet.sync(everything=True)
    wait_until(lambda: list_people(gate.config)[0].terms == Terms(extra_time=True))


def test_a_terminal_that_connects_before_the_access_list_allows_it_joins(fleet, site, monkeypatch):
    monkeypatch.setattr(follower, "REST_S", 0.1), monkeypatch.setattr(follower, "ASK_AGAIN_S", 0.2)
    without = (fleet.folder / "acl").read_text()
    gate = fleet.add("gate")
    gate.file.write_text(gate.file.read_text().replace("[mqtt]", "[mqtt]\ntelemetry_s = 1"))
    allowing = (fleet.folder / "acl").read_text()
    (fleet.folder / "acl").write_text(without), fleet.reload_broker()
    terminal = fleet.run(gate)
    terminal.report_fault("test", "Something to publish.")
    wait_until(lambda: "events_refused" in terminal.desk.state().faults)
    (fleet.folder / "acl").write_text(allowing), fleet.signal_broker()
    fleet.wait_in_step("gate")
    wait_until(lambda: fleet.overview().terminals["gate"].online)


def test_junk_is_refused_and_the_terminal_follows_on(fleet, site):
    gate = fleet.add("gate", '"lockdown"')
    terminal = fleet.run(gate)
    fleet.wait_in_step("gate")
    ada = site.enrol("Ada", COLLINS)
    moved = fleet.held()[topics.index((bucket_of(ada.id) + 1) % 64)]
    aimed_at = (topics.index(bucket_of(ada.id)), topics.RULES, topics.of("gate", "command"))
    for junk in (b"\xff", b"[" * 100_000, bytes(3_000_000), json.dumps({"version": 9**9}), moved):
        for topic in (*aimed_at, topics.of("gate", "key"), topics.of("gate", "telemetry")):
            fleet.publish(topic, junk, retain=True)
    assert fleet.overview().terminals["gate"].online
    fleet.sync()
    wait_until(lambda: names(gate) == ["Ada"])
    assert reasons(gate.events(), "alert") == ["message_refused"]
    assert terminal.desk.state().faults == {}


def test_mistakes_in_setting_up_are_named(fleet, site):
    gate = fleet.add("gate")
    assert "has a fleet already" in site.refusal("fleet", "init")
    assert "retire it first" in site.refusal("fleet", "add", "GATE", site.folder / "again")
    assert "not a fleet operator's store" in gate.refusal("fleet", "status")
    with pytest.raises(InputError, match="not in the fleet"):
        retire(site.config, "gaet")
    gate.file.write_text(gate.file.read_text().replace('id = "gate"', 'id = "clone"'))
    with pytest.raises(ConfigError, match="belongs to the terminal gate"):
        read_membership(gate.config)
