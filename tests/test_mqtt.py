"""Events and reports, to a real mosquitto."""

import json
import signal
import sys
from contextlib import closing

import jinja2
import jsonschema
import pytest
from support.fleet import linked
from support.paths import ROOT
from support.peers import Board, wait_until
from support.site import reasons, run

from edge.daemon.link import check_link
from edge.errors import ConfigError
from edge.mqtt import connection, delivery
from edge.mqtt.schemas import schemas
from edge.store import events, outbox
from edge.store.database import open_database


def store(site, numbers):
    with open_database(site.state) as database:
        for number in numbers:
            events.append(database, events.Event("alert", {"count": number}), to_send=True)


def kept(site):
    with open_database(site.state) as database:
        found = outbox.unsent(database, 1000).values()
    return [event.details["count"] for event in found if event.type == "alert"]


def counts(heard):
    return [event["count"] for event in heard if event["type"] == "alert"]


def fault(terminal, reason):
    return wait_until(lambda: terminal.desk.state().faults.get(reason))


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_backlog_arrives_in_order_and_is_not_retained(site, broker, protocol):
    site.configure(f'protocol = "{protocol}"')
    heard = broker.subscribe()
    store(site, range(70))
    with linked(site):
        wait_until(lambda: len(heard) == 70)
        late = broker.subscribe()
        store(site, [70])
        wait_until(lambda: late and len(heard) == 71)
    assert (counts(heard), counts(late), kept(site)) == (list(range(71)), [70], [])


def test_what_a_lost_broker_may_not_have_saved_goes_again_in_order(site, broker):
    heard = broker.subscribe()
    store(site, [0, 1])
    with linked(site) as terminal:
        wait_until(lambda: len(heard) == 2 and terminal.desk.status().backlog == 0)
        broker.close()
        assert "events wait on disk" in fault(terminal, "broker")
        store(site, [2])
        assert kept(site) == [0, 1, 2]
        broker.start()
        heard = broker.subscribe()
        wait_until(lambda: counts(heard) == [0, 1, 2])
    assert reasons(site.events(), "recovery") == ["broker"]
    assert reasons(site.events()) == []


def test_an_event_leaves_the_outbox_once_the_broker_has_outlived_it(site, broker):
    site.configure("settle_s = 0.2")
    store(site, [0])
    with linked(site):
        wait_until(lambda: kept(site) == [])


def test_a_silent_link_is_noticed_and_made_again(site, broker, monkeypatch):
    monkeypatch.setattr(connection, "KEEPALIVE_S", 1)
    heard = broker.subscribe()
    with linked(site) as terminal:
        store(site, [0])
        wait_until(lambda: heard)
        broker.signal(signal.SIGSTOP)
        store(site, [1])
        fault(terminal, "broker")
        broker.signal(signal.SIGCONT)
        wait_until(lambda: not terminal.desk.state().faults and 1 in counts(heard))
    assert list(dict.fromkeys(counts(heard))) == [0, 1]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_events_that_the_broker_refuses_are_kept_and_are_a_fault(
    site, broker, monkeypatch, protocol
):
    monkeypatch.setattr(delivery, "RETRY_S", 0.3)
    site.configure(f'protocol = "{protocol}"')
    (site.folder / "acl").write_text("topic read #\n")
    broker.close()
    broker.start(f"allow_anonymous true\nacl_file {site.folder}/acl")
    store(site, [0])
    with linked(site) as terminal:
        assert fault(terminal, "events_refused").endswith("nightgate/north-gate/event.")
    assert kept(site) == [0]
    with linked(site) as terminal:
        fault(terminal, "events_refused")
        (site.folder / "acl").write_text("topic readwrite #\n")
        broker.signal(signal.SIGHUP)
        wait_until(lambda: not terminal.desk.state().faults)
    assert kept(site) == []


@pytest.fixture
def guarded(site, broker):
    """The broker, behind TLS and a password."""
    key, certificate, users = (site.folder / name for name in ("key.pem", "ca.pem", "users"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    run("mosquitto_passwd", "-b", "-c", users, "gate", "sesame")
    broker.close()
    broker.start(f"certfile {certificate}\nkeyfile {key}\npassword_file {users}")
    site.configure('username = "gate"\npassword_file = "$CREDENTIALS_DIRECTORY/password"')
    store(site, [0])


@pytest.mark.usefixtures("guarded")
@pytest.mark.parametrize(
    ("setting", "host", "password", "expected"),
    [
        ('ca_file = "ca.pem"', "127.0.0.1", "sesame\r\n", None),
        ("tls = true", "127.0.0.1", "sesame", "is not trusted (self"),
        ('ca_file = "ca.pem"', "localhost", "sesame", "is not trusted (Hostname mismatch"),
        ('ca_file = "ca.pem"', "127.0.0.1", "wrong", "Check username"),
    ],
)
def test_only_the_right_authority_host_and_password_send_anything(
    site, monkeypatch, setting, host, password, expected
):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(site.folder))
    site.file.write_text(site.file.read_text().replace("127.0.0.1", host) + setting)
    (site.folder / "password").write_text(password)
    with linked(site) as terminal:
        assert expected is None or expected in fault(terminal, "broker")
    assert kept(site) == ([0] if expected else [])


@pytest.mark.usefixtures("broker")
@pytest.mark.parametrize("key", ["ca_file", "cert_file"])
def test_a_missing_certificate_stops_a_start_by_hand_and_is_a_fault_to_a_service(site, key):
    site.configure(f'{key} = "absent.pem"')
    with pytest.raises(ConfigError, match=rf"mqtt\.{key}"):
        check_link(site.config)
    with linked(site) as terminal:
        assert f"mqtt.{key}" in fault(terminal, "broker")


def test_a_killed_terminal_is_offline_and_its_door_is_as_it_was(fleet):
    gate = fleet.add("gate")
    gate.configure(f'[cameras.vis]\ndriver = "recording"\npath = "{ROOT}/edge/simulate/portraits"')
    gate.configure('loop = true\n[door]\ndriver = "lcus"\nport = "relay"')
    with closing(Board(gate.folder / "relay")), gate.process("run") as daemon:
        wait_until(lambda: fleet.held("nightgate/gate/state"))
        assert fleet.held()["nightgate/gate/availability"] == b"online"
        # As the will of an earlier connection would, if the broker noticed it late.
        fleet.publish("nightgate/gate/availability", "offline", retain=True)
        wait_until(lambda: fleet.held()["nightgate/gate/availability"] == b"online")
        daemon.kill()
        wait_until(lambda: fleet.held()["nightgate/gate/availability"] == b"offline")
    door = json.loads(fleet.held()["nightgate/gate/state"])["door"]
    assert (door["connected"], door["unlocked"]) == (True, False)
    assert "nightgate/gate/event" not in fleet.held()


def test_messages_fit_their_schemas_and_home_assistants_templates(fleet):
    gate = fleet.add("gate")
    gate.configure('[door]\ndriver = "waveshare"\nport = "absent"\ninputs = {contact=1, tamper=2}')
    with linked(gate, patient=True) as terminal:
        fault(terminal, "relay")
        terminal.desk.lock_down()
        wait_until(lambda: b"lockdown" in fleet.held().get("nightgate/gate/state", b""))
        fleet.wait_in_step("gate")
    held = fleet.held()
    for kind in ("state", "telemetry", "progress"):
        jsonschema.validate(json.loads(held[f"nightgate/gate/{kind}"]), schemas()[kind])
    for event in gate.events() + fleet.operator.events():
        jsonschema.validate(event, schemas()["event"])
    device = json.loads(held["homeassistant/device/nightgate_gate/config"])
    assert held[device["availability_topic"]] == b"offline"

    def shown(name, payload=None):
        part = device["components"][name]
        value = payload or json.loads(held[part["state_topic"]])
        return jinja2.Template(part["value_template"]).render(value_json=value)

    names = ("fault", "lockdown", "tamper", "relay", "door", "people")
    assert [shown(name) for name in names] == ["ON", "ON", "OFF", "OFF", "None", "0"]
    assert shown("door", {"door": {"inputs": {"contact": True}}}) == "ON"
    grant = dict.fromkeys(("id", "time", "reason", "person_id", "unlocked"), "")
    grant |= {"type": "access", "decision": "granted", "person": 'a"/#+{{ 1 }}'}
    assert json.loads(shown("access", grant))["person"] == grant["person"]
    assert shown("access", {"type": "fault"}) == ""


def test_no_event_is_lost_or_out_of_order_though_both_ends_are_killed():
    done = run(sys.executable, ROOT / "scripts/faults/delivery.py", "--events=300", "--kills=2")
    assert "300 of 300 arrived, in order" in done.stdout
