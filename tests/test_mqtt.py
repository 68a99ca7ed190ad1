"""Delivery to a real mosquitto."""

from contextlib import closing

import pytest
from support.peers import wait_until
from support.site import run

from edge.daemon.delivery import Delivery
from edge.errors import ConfigError
from edge.store import events
from edge.store.database import open_database


def store(site, numbers):
    with open_database(site.state) as database:
        for number in numbers:
            events.append(database, events.Event("alert", {"n": number}), to_send=True)


def waiting(site):
    with open_database(site.state) as database:
        return len(events.unsent(database, 1000))


def delivering(site):
    delivery = Delivery(site.config.mqtt, "north-gate", site.state)
    delivery.start()
    return closing(delivery)


def test_a_backlog_arrives_in_order_and_is_not_retained(site, broker):
    heard = broker.subscribe()
    store(site, range(70))
    with delivering(site):
        wait_until(lambda: len(heard) == 70)
        late = broker.subscribe()
        store(site, [70])
        wait_until(lambda: late and len(heard) == 71)
    assert [event["n"] for event in heard] == list(range(71))
    assert [event["n"] for event in late] == [70]


def test_it_reconnects_unaided_after_a_restart(site, broker, caplog):
    with delivering(site):
        store(site, [0])
        wait_until(lambda: waiting(site) == 0)
        broker.close()
        wait_until(lambda: "closed the connection" in caplog.text)
        store(site, [1, 2])
        assert waiting(site) == 2
        broker.start()
        wait_until(lambda: waiting(site) == 0)


def test_events_that_the_broker_refuses_are_kept(site, broker, caplog):
    (site.folder / "acl").write_text("topic read #\n")
    broker.close()
    broker.start(f"allow_anonymous true\nacl_file {site.folder}/acl")
    store(site, [0])
    with delivering(site):
        wait_until(lambda: "Let this user write to nightgate/north-gate/event" in caplog.text)
    assert waiting(site) == 1


@pytest.fixture
def guarded(site, broker):
    """The broker, behind TLS and a password."""
    key, certificate, users = (site.folder / name for name in ("key.pem", "ca.pem", "users"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    run("mosquitto_passwd", "-b", "-c", users, "gate", "sesame")
    broker.close()
    broker.start(f"certfile {certificate}\nkeyfile {key}\npassword_file {users}")
    site.configure('username = "gate"\npassword_file = "password"')
    (site.folder / "password").write_text("sesame\r\n")
    store(site, [0])


@pytest.mark.usefixtures("guarded")
def test_tls_and_a_password(site):
    site.configure('ca_file = "ca.pem"')
    with delivering(site):
        wait_until(lambda: waiting(site) == 0)


@pytest.mark.usefixtures("guarded")
@pytest.mark.parametrize(
    ("setting", "password", "expected"),
    [("tls = true", "sesame", "TLS settings"), ('ca_file = "ca.pem"', "wrong", "Check username")],
)
def test_an_unknown_certificate_or_a_wrong_password_sends_nothing(
    site, caplog, setting, password, expected
):
    site.configure(setting)
    (site.folder / "password").write_text(password)
    with delivering(site):
        wait_until(lambda: expected in caplog.text)
    assert waiting(site) == 1


@pytest.mark.usefixtures("broker")
def test_a_missing_certificate_stops_start_up(site):
    site.configure('ca_file = "absent.pem"')
    with pytest.raises(ConfigError, match=r"mqtt\.ca_file"):
        delivering(site)
