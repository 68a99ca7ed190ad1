"""The console over real connections: who gets in, and what its pages do."""

import hashlib
import io
import re
import socket
import ssl
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from support.console import PASSWORD, USER, Client, address, serving, signed_in
from support.controller import SimulatedController
from support.peers import ON, wait_until
from support.site import on_disk, reasons, sql

from edge.access.rules import Terms
from edge.config.console import ConsoleConfig
from edge.daemon.console.certificate import own_certificate
from edge.daemon.front_ends import open_front_ends
from edge.errors import ConfigError, InputError
from edge.operations import accounts
from edge.operations.control import ask
from edge.operations.directory import show_person
from edge.operations.rules import read_rules, version_of
from edge.simulate.people import COLLINS, HOPPER
from edge.web import sessions, uploads
from edge.web.app import make_app

NASTY = '"><img src=x onerror=alert(1)>'


@pytest.fixture
def client(site):
    with serving(site):
        yield signed_in(site)


def routes():
    """Each method and address that needs a session."""
    words = {"who": "x", "name": "x", "batch": "x", "number": 1, "mode": "nir"}
    words |= {"signal": "denied", "word": "trust", "action": "suspend"}
    for rule in make_app(None).url_map.iter_rules():
        if rule.endpoint != "static" and rule.rule != "/sign-in":
            (method,) = rule.methods - {"HEAD", "OPTIONS"}
            yield method, rule.build({name: words[name] for name in rule.arguments})[1]


def test_with_no_password_set_nobody_gets_in(site):
    with serving(site):
        client = Client(address(site))
        assert client.url.hostname == "127.0.0.1"
        assert "Nobody can sign in yet" in client.get("/sign-in").text
        for user, password in (("", ""), ("admin", ""), ("admin", "admin")):
            assert client.sign_in(user=user, password=password).status == 400
        assert "--set-password" in site.command("console", input="").stderr
        site.command("console", "--set-password", "Ada", input=f"{PASSWORD}\r\n")
        other = Client(address(site))
        assert other.sign_in().status == 200
    assert PASSWORD.encode() not in on_disk(site)


def test_every_address_needs_a_session_and_every_change_its_token(site, client):
    stranger, before, found = Client(address(site)), site.events(), list(routes())
    assert len(found) > 40
    for method, path in found:
        assert stranger.send(method, path).status == (302 if method == "GET" else 401), path
        for token in ({}, {"X-CSRF-Token": "é"}) if method != "GET" else ():
            assert client.send(method, path, headers=token).status == 403, path
    assert site.events() == before


def test_other_sites_names_and_pages_are_refused(site):
    site.configure('[console]\nnames = ["Gate.example"]')
    with serving(site):
        client = signed_in(site)
        for host, status in {"gate.example:1": 200, "[::1]": 200, "other.example": 421}.items():
            assert client.send("GET", "/door", headers={"Host": host}).status == status
        elsewhere = {"Origin": "http://127.0.0.1:1"}
        assert client.post("/door/lockdown", elsewhere).status == 403
        assert client.post("/sign-in", elsewhere, user=USER, password=PASSWORD).status == 403
        reply = client.sign_in()
        assert re.search("HttpOnly.*SameSite=Strict", reply.headers["Set-Cookie"])
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert client.get("/people").headers["Cache-Control"] == "no-store"


def test_guessing_is_slowed_even_for_the_right_password(site, client):
    for _ in range(sessions.FREE_GUESSES + 1):
        assert "Wrong name" in client.sign_in(user="nobody", password=PASSWORD).text
    assert "Too many wrong tries" in client.sign_in().text


def test_signing_out_a_new_password_and_removal_each_end_a_session(site, client):
    endings = (
        lambda: client.post("/sign-out"),
        lambda: accounts.set_password(site.config, USER, PASSWORD),
        lambda: accounts.remove_user(site.config, USER),
    )
    for end in endings:
        client.sign_in()
        assert client.get("/door").status == 200
        end()
        assert client.get("/door").status == 302


@pytest.mark.parametrize("password", ["", "too short", "aaaaaaaaaaaa", "abcde" * 100])
def test_a_weak_password_is_refused(site, password):
    with pytest.raises(InputError, match="A password needs"):
        accounts.set_password(site.config, USER, password)


def test_a_share_lets_in_one_phone_over_tls_until_its_time_is_up(site, monkeypatch):
    site.configure('[console]\nshare_host = "127.0.0.1"')
    with serving(site):
        own, shown = signed_in(site), site.command("console", "--share").stdout
        url, code, fingerprint = (line[13:] for line in shown.splitlines())
        phone, second = Client(url), Client(url)
        # A peer that connects and says nothing holds up nobody.
        with socket.create_connection((phone.url.hostname, phone.url.port)):
            served = ssl.get_server_certificate((phone.url.hostname, phone.url.port), timeout=8)
        assert hashlib.sha256(ssl.PEM_cert_to_DER_cert(served)).hexdigest() == "".join(
            fingerprint.lower().split()
        )
        assert phone.sign_in().status == own.sign_in(code=code).status == 400
        assert "Secure" in phone.sign_in(code=code.lower()).headers["Set-Cookie"]
        assert second.sign_in(code=code).status == 400
        assert phone.post("/door/lockdown").status == 200
        monkeypatch.setattr(sessions, "SHARE_S", 0)
        port = Client(ask(site.config, "share")["urls"][0]).url.port
        wait_until(lambda: not is_listening_here(port))
    (lockdown,) = (each for each in site.events() if each["reason"] == "lockdown_set")
    assert lockdown["by"].startswith("console guest of user ")
    assert (site.state / "console.pem").stat().st_mode & 0o077 == 0


def is_listening_here(port):
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    inodes = {f"socket:[{row[9]}]" for row in rows if row[1].endswith(f":{port:04X}")}
    return any(str(fd.resolve()).endswith(tuple(inodes)) for fd in Path("/proc/self/fd").iterdir())


def test_any_address_but_loopback_takes_tls(site):
    assert ConsoleConfig(host="0.0.0.0").uses_tls
    assert not ConsoleConfig(host="localhost").uses_tls
    site.state.mkdir()
    path = own_certificate(site.config)
    site.configure(f'[console]\ncert_file = "{path}"\nkey_file = "{path}"')
    with serving(site):
        assert signed_in(site).url.scheme == "https"


@pytest.mark.parametrize("line", ['host = "gate:80"', 'cert_file = "x.pem"', "port = 0"])
def test_a_bad_section_is_refused(site, line):
    site.configure(f"[console]\n{line}")
    with pytest.raises(ConfigError, match="console"):
        _ = site.config


def test_a_busy_port_is_a_fault_until_it_is_free_and_the_door_works(site, board):
    with socket.create_server(("127.0.0.1", 0)) as other:
        site.configure(f"[console]\nport = {other.getsockname()[1]}")
        with serving(site):
            with pytest.raises(InputError, match="Address already in use"):
                address(site)
            ask(site.config, "unlock")
            other.close()
            wait_until(lambda: "console" in reasons(site.events(), "recovery"))
            assert signed_in(site).get("/health").status == 200
    assert ON in board.commands


def test_a_reload_keeps_the_session(site):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        site.configure(f"[console]\nport = {spare.getsockname()[1]}")
    with serving(site) as terminal:
        client = signed_in(site)
        terminal.front_ends.close()
        open_front_ends(terminal)
        wait_until(lambda: "console" not in ask(site.config, "status")["faults"] and address(site))
        assert client.get("/door").status == 200


def test_the_daemon_loads_flask_only_for_a_visitor():
    check = "import sys, edge.daemon.run; sys.exit(bool({'flask', 'werkzeug'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_what_users_type_stays_text_on_every_page(site, client):
    who = site.enrol(NASTY, COLLINS).id
    for path, fields in {
        "/access/groups": {"name": NASTY, "hours": "always", "terminals": "*"},
        "/access/holidays": {"name": NASTY, "day": "2027-12-25"},
        f"/people/{who}/terms": {"groups": NASTY, "shown": version_of(Terms())},
        f"/people/{who}/name": {"name": NASTY, "external_id": NASTY + "1"},
        f"/people/{who}/consent": {"notice": NASTY},
    }.items():
        assert client.post(path, **fields).status == 200
    pages = [client.get(path) for path in ("/access", "/events", f"/people/{who}", "/people/<img")]
    pages += [client.get("/people", q=NASTY), client.get("/enrol", person=who)]
    pages += [client.get("/events", since=f"`{NASTY}`"), client.post("/access/holidays", day=NASTY)]
    for page in pages:
        assert "&lt;img" in page.text
        assert "<img src=x" not in page.text


def test_terms_groups_and_holidays_are_changed(site, client):
    who = site.enrol("Eileen", COLLINS).id
    assert (
        "by day or by night" in client.post("/access/groups", name="A", hours="Mon 9:00-5:00").text
    )
    client.post("/access/groups", name="Day", hours="Mon-Fri 08:00-18:00", terminals="a, north-*")
    client.post("/access/holidays", day="2027-12-25", name="Christmas")
    client.post(f"/people/{who}/suspend")
    client.post(
        f"/people/{who}/terms",
        groups="Day",
        card="18:123",
        valid_until="2030-01-31",
        shown=version_of(Terms(suspended=True)),
    )
    terms, (rules, _) = show_person(site.config, who).terms, read_rules(site.config)
    assert (terms.groups, terms.card, str(terms.valid_until)) == (("Day",), "18:123", "2030-01-31")
    assert terms.suspended
    assert rules.groups["Day"].terminals == ("a", "north-*")
    assert list(rules.holidays.values()) == ["Christmas"]
    assert "Denied now: suspended" in client.get(f"/people/{who}").text
    assert "still has people" in client.post("/access/groups/remove", name="Day").text
    client.post(f"/people/{who}/consent", until="2099-01-31")
    client.post(f"/people/{who}/consent", notice="second")
    assert re.search("until 2099-01-31.*Notice: second", client.get(f"/people/{who}").text)
    assert "Eileen" in client.get("/people/export.csv").text
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/people/{who}/data.zip").body))
    assert b"18:123" in archive.read("person.json")


def test_a_fleets_person_is_marked_as_such(site, client):
    who = site.enrol("Eileen", COLLINS).id
    assert "overwritten" not in client.get(f"/people/{who}").text
    sql(site, "UPDATE people SET from_fleet = 1")
    assert ">Fleet<" in client.get("/people").text
    assert "overwritten" in client.get(f"/people/{who}").text


def test_the_door_is_tested_locked_down_and_released(site, board):
    with serving(site):
        client = signed_in(site)
        client.post("/door/lockdown")
        assert "Locked down" in client.get("/people").text
        assert "Release it first" in client.post("/door/unlock").text
        assert ON not in board.commands
        client.post("/door/release")
        wait_until(lambda: "Connected" in client.get("/door/state").text)
        wait_until(lambda: client.post("/door/unlock").status == 200)
        assert ON in board.commands
    assert {e["by"] for e in site.events() if e["reason"] == "unlock"} == {"console user ada"}


def test_a_controllers_inputs_card_and_tamper_alarm(site):
    with SimulatedController(site.folder / "controller", closed={1, 3}) as controller:
        site.configure(f'[door]\ndriver = "controller"\nport = "{controller.port}"\nwiegand = 26')
        site.configure("[door.inputs]\ncontact = 1\ntamper = 3")
        with serving(site) as terminal:
            client = signed_in(site)
            wait_until(lambda: "Shut" in client.get("/door/state").text)
            page = client.get("/door").text
            assert "Send card" in page
            assert "Unlock for" not in page
            assert client.post("/door/show/denied").status == 200
            assert "as in 18:12345" in client.post("/door/unlock", card="abc").text
            wait_until(lambda: client.post("/door/unlock", card="18:12345").status == 200)
            controller.set_input(3, False)
            wait_until(lambda: "The housing was opened" in client.get("/alerts").text)
            controller.set_input(3, True)
            wait_until(lambda: "Closed" in client.get("/door/state").text)
            client.post("/door/clear-tamper")
            assert not terminal.doorway.keeper.latest.latches
    assert any(event.get("card_sent") for event in site.events())


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_uploads_have_limits_and_stay_in_their_folder(client, scratch, monkeypatch):
    for path in ("../out.jpg", str(scratch / "out.jpg"), "", "a\0b", "x" * 300, "a/" * 9 + "b"):
        assert client.upload(0, path, b"x").status == 400
    too_long = {"X-CSRF-Token": client.token, "Content-Length": str(uploads.MAX_FILE_BYTES + 1)}
    assert client.send("PUT", "/uploads/b/0?path=a", headers=too_long).status == 413
    assert client.post("/access/groups", name="x" * 300_000).status == 413
    monkeypatch.setattr(uploads, "MAX_BYTES", 10)
    assert client.upload(0, "a.jpg", b"123456").status == 200
    assert "Send it in parts" in client.upload(1, "b.jpg", b"123456").text
    assert not any(scratch.iterdir())


def test_a_bad_photo_is_named_and_nothing_of_the_upload_is_kept(site, client, scratch):
    client.upload(0, "good.jpg", HOPPER.read_bytes())
    client.upload(1, "bad.jpg", b"not a picture")
    follow = client.post("/enrol/photos", name="Grace", batch="b").json["follow"]
    wait_until(lambda: not client.get(follow).json["follow"], 60)
    assert ">bad.jpg is not an image" in client.get(follow).json["html"]
    assert "Nobody is enrolled" in client.get("/people").text
    assert not any(scratch.iterdir())
