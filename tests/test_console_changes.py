"""What the console's forms must not overwrite, lose or leave unlogged."""

import io
import os
import re
import signal
import threading
from contextlib import closing, contextmanager
from datetime import date

import pytest
from support.console import Gate, serving, signed_in
from support.peers import wait_until
from support.site import sql

from edge.daemon import guide
from edge.daemon.apart import Apart
from edge.errors import InputError
from edge.operations.consent import consents_of
from edge.operations.control import ask
from edge.operations.directory import show_person
from edge.operations.people import remove_person
from edge.operations.rules import read_rules, set_group, set_terms
from edge.simulate.people import COLLINS, HOPPER
from edge.web import uploads


@pytest.fixture
def client(site, monkeypatch):
    Gate(site, monkeypatch, ["vis"])
    site.configure('[console]\nshare_host = "127.0.0.1"')
    with serving(site):
        yield signed_in(site)


def shown(client, page):
    return re.search(r'name="shown" value="(\w+)"', client.get(page).text)[1]


def finished(client, reply):
    follow = reply.json["follow"]
    wait_until(lambda: not client.get(follow).json.get("follow"), 120)
    return follow


def test_neither_a_new_group_nor_a_stale_form_widens_a_group(site, client):
    set_group(site.config, "Cleaners", {})
    stale, wide = (
        shown(client, "/access"),
        {"name": "cleaners", "hours": "always", "terminals": "*"},
    )
    set_group(site.config, "Cleaners", {"terminals": ("south",)})
    assert "Cleaners already" in client.post("/access/groups", **wide).text
    assert "has changed since" in client.post("/access/groups", shown=stale, **wide).text
    assert read_rules(site.config)[0].groups["Cleaners"].terminals == ("south",)
    assert client.post("/access/groups", shown=shown(client, "/access"), **wide).status == 200


def test_a_refused_form_changes_nothing_of_a_person(site, client):
    who = site.enrol("Eileen", COLLINS).id
    stale = shown(client, page := f"/people/{who}")
    set_terms(site.config, who, {"valid_until": date(2030, 1, 1)})
    before = show_person(site.config, who)
    assert "has changed since" in client.post(f"{page}/terms", card="1", shown=stale).text
    assert client.post(f"{page}/name", name=" ", external_id="77").status == 400
    assert show_person(site.config, who) == before
    assert client.post(f"{page}/terms", card="1", shown=shown(client, page)).status == 200


def test_enrolling_a_known_name_keeps_their_terms_and_last_day(site, client):
    who = site.enrol("Eileen", COLLINS).id
    client.post(f"/people/{who}/consent", until="2099-01-31")

    def enrol(**fields):
        client.upload(0, "a.jpg", COLLINS.read_bytes())
        return finished(client, client.post("/enrol/photos", name="eileen", batch="b", **fields))

    assert "Here, --namesake is" in client.get(enrol(card="22")).json["html"]
    assert show_person(site.config, who).terms.card is None
    follow = enrol(consent="on")
    assert "from these photos already" in client.get(client.get(follow).json["go"]).text
    assert str(consents_of(site.config, who)[-1].consent.until) == "2099-01-31"
    remove_person(site.config, who)
    assert "someone was erased" in client.get(follow).json["html"]


def test_an_import_takes_columns_an_encoding_and_the_erased(site, client):
    remove_person(site.config, site.enrol("Грейс", HOPPER).id)
    client.upload(0, "list.csv", "\n".join(["Кто,photo", "Грейс,a.jpg"]).encode("cp1251"))
    client.upload(1, "a.jpg", HOPPER.read_bytes())
    options = {"encoding": "cp1251", "columns": "Кто = name; ", "enrol_again": "Грейс"}
    follow = finished(client, client.post("/import", batch="b", run="import", **options))
    assert "Imported: 1 added" in client.get(follow).json["html"]


def test_a_job_that_a_reload_lost_says_so(client):
    assert "A reload or restart" in client.get("/jobs/earlier").text


def test_the_log_names_the_user_for_each_change_and_export(site, client):
    page = f"/people/{site.enrol('Eileen', COLLINS).id}"
    for path, fields in {
        "/access/groups": {"name": "Day", "hours": "always", "terminals": "*"},
        "/access/groups/remove": {"name": "Day"},
        "/access/holidays": {"name": "Christmas", "day": "2027-12-25"},
        "/access/holidays/remove": {"day": "2027-12-25"},
        "/access/clock/distrust": {},
        f"{page}/terms": {"card": "1", "shown": shown(client, page)},
        f"{page}/name": {"name": "Eileen Collins"},
        f"{page}/suspend": {},
        f"{page}/consent": {},
        f"{page}/erase": {},
        "/commission/begin/vis": {},
        "/commission/cancel": {},
        "/commission/arm/vis": {},
        "/commission/disarm/vis": {},
        "/door/lockdown": {},
        "/door/release": {},
        "/people/export.csv": None,
        "/events/export.csv": None,
        "/events/export.jsonl": None,
    }.items():
        count = len(site.events())
        assert (client.get(path) if fields is None else client.post(path, **fields)).status == 200
        users = wait_until(lambda n=count: {e["by"] for e in site.events()[n:] if "by" in e})
        assert users == {"console user ada"}, path
    for action in ("share", "unshare", "unshare"):
        ask(site.config, action)
    (ended,) = (each for each in site.events() if each["reason"] == "console_unshared")
    assert ended["by"].startswith("user ")


def test_markup_in_a_report_stays_text_and_an_armed_mode_asks_first(site, client):
    (folder := site.state / "reports").mkdir(exist_ok=True)
    report = "# Title\n\n<img src=x> [a](javascript:b) ![c](d)\n\n| e |\n|---|\n| <script> |"
    (folder / "commission-vis-1.md").write_text(report)
    page = client.get("/commission").text
    tags = set(re.findall(r"<(\w+)", re.search("<article.*?>(.*)</article", page, re.S)[1]))
    assert tags == {"h1", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert "Commission this armed mode?" not in page
    client.post("/commission/arm/vis")
    wait_until(lambda: "Commission this armed mode?" in client.get("/commission").text)


def test_stop_is_hidden_and_ignored_while_testing(site, client, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr(guide._Run, "_showing", lambda *_: go_on.wait())
    client.post("/commission/begin/vis")
    assert "/commission/cancel" in client.get("/commission").text
    monkeypatch.setattr(Apart, "call", lambda *_: over.wait())
    over = threading.Event()
    go_on.set()
    wait_until(lambda: "steps are done" in client.get("/commission").text)
    assert "/commission/cancel" not in client.get("/commission").text
    client.post("/commission/cancel")
    assert ask(site.config, "commission_progress")["phase"] == "testing"
    assert "commissioning" in ask(site.config, "status")["faults"]
    over.set()


def test_a_hung_process_does_not_keep_faces_locked_out(site, monkeypatch):
    Gate(site, monkeypatch, ["vis"])
    monkeypatch.setattr(guide, "HUNG_S", 0.3)
    lifted = threading.Event()

    class Hung(Apart):
        def call(self, *arguments):
            os.kill(self._process.pid, signal.SIGSTOP)
            return super().call(*arguments)

    @contextmanager
    def hold():
        yield
        lifted.set()

    monkeypatch.setattr(guide, "Apart", Hung)
    with closing(guide.CameraGuide(site.config, lambda _: None, hold)) as leader:
        leader.begin("vis")
        wait_until(lambda: "or hung" in leader.progress().advice)
        assert lifted.is_set()


def test_an_upload_expires_only_between_files(monkeypatch):
    kept = uploads.Uploads()
    monkeypatch.setattr(uploads, "KEPT_S", -1)

    class Slow(io.BytesIO):
        def read(self, size):
            kept.expire()
            return super().read(size)

    kept.add("b", 0, "a.jpg", 1, Slow(b"x"))
    kept.expire()
    with pytest.raises(InputError, match="No files arrived"):
        kept.take("b")


def test_an_export_works_when_it_cannot_be_logged(site, client):
    site.enrol("Eileen", COLLINS)
    sql(site, "CREATE TRIGGER no_room BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, ''); END")
    for path in ("/people/export.csv", "/events/export.csv"):
        assert "Eileen" in client.get(path).text
    sql(site, "DROP TRIGGER no_room")
