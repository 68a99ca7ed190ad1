"""The operator's commands, through a real mosquitto to the relay."""

import json
from contextlib import closing
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st
from support.fleet import linked
from support.peers import OFF, ON, Board, wait_until
from support.site import reasons

from edge.errors import MessageError
from edge.fleet import sealing
from edge.fleet.messages import Command
from edge.mqtt.operator import as_operator, command
from edge.operations.clock import utc_now

TOPIC = "nightgate/gate/command"


@pytest.fixture
def gate(fleet):
    gate = fleet.add("gate", '"unlock", "lockdown", "release", "status"')
    with closing(Board(gate.folder / "relay")) as gate.board:
        gate.configure('[door]\ndriver = "lcus"\nport = "relay"\nunlock_s = 0.1')
        gate.configure('[clock]\ntrust = ["always"]')
        yield gate
        fleet.stack.close()


def signed(fleet, name, action="unlock", terminal="gate", age_s=0, life_s=30):
    issued = utc_now() - timedelta(seconds=age_s)
    expires = issued + timedelta(seconds=life_s)
    order = Command(
        id=name, terminal=terminal, action=action, by="x", issued=issued, expires=expires
    )
    with as_operator(fleet.operator.config) as (master, _):
        return master.signed(TOPIC, order)


def answers(gate, count):
    def found():
        logged = [event for event in gate.events() if "command" in event]
        return len(logged) >= count and [(each["command"], each["message"]) for each in logged]

    return wait_until(found)


def test_commands_are_obeyed_answered_and_logged_after_a_reconnect_too(fleet, site, gate):
    terminal = fleet.run(gate)
    fleet.wait_in_step("gate")
    fleet.reload_broker()
    wait_until(lambda: reasons(gate.events(), "recovery"))
    assert site.command("fleet", "unlock", "gate").stdout == "gate: Done.\n"
    wait_until(lambda: gate.board.commands == [OFF, ON, OFF])
    site.command("fleet", "lockdown", "--all")
    assert (
        "NOT DONE. The door is locked down"
        in site.command("fleet", "unlock", "gate", status=1).stdout
    )
    assert json.loads(site.command("fleet", "status", "gate", "--ask", "--json").stdout)[
        "latches"
    ] == ["lockdown"]
    assert command(site.config, "release", ["gate"])["gate"].result == "done"
    assert terminal.desk.state().latches == []
    (unlock,) = [event for event in gate.events() if event["reason"] == "unlock"]
    assert (unlock["by"][:11], unlock["unlocked"]) == ("fleet: user", True)


def test_retained_stale_and_repeated_commands_do_nothing_across_restarts(fleet, gate):
    fleet.publish(TOPIC, signed(fleet, "waiting"), retain=True)
    with linked(gate):
        answers(gate, 1)
        fleet.publish(TOPIC, signed(fleet, "live"), retain=True)
        fleet.publish(TOPIC, b"", retain=True)
        fleet.publish(TOPIC, signed(fleet, "future", "lockdown", age_s=-86400))
        fleet.publish(TOPIC, once := signed(fleet, "once"))
        fleet.publish(TOPIC, signed(fleet, "stale", age_s=11, life_s=3600))
        fleet.publish(TOPIC, signed(fleet, "early", age_s=-3600))
        fleet.publish(TOPIC, signed(fleet, "astray", terminal="other"))
        answers(gate, 7)
    with linked(gate):
        wait_until(lambda: fleet.held()["nightgate/gate/availability"] == b"online")
        fleet.publish(TOPIC, once)
        fleet.publish(TOPIC, signed(fleet, "down", "lockdown"))
        fleet.publish(TOPIC, signed(fleet, "overtaken", "release", age_s=2))
        found = answers(gate, 10)
    assert [(name, " ".join(said.split()[:3])) for name, said in found] == [
        ("waiting", "It was retained,"),
        ("live", "It was retained,"),
        ("future", "It is from"),
        ("once", "Done."),
        ("stale", "It has expired."),
        ("early", "It is from"),
        ("astray", "It is for"),
        ("once", "It has been"),
        ("down", "Done."),
        ("overtaken", "A lockdown was"),
    ]
    assert gate.board.commands.count(ON) == 1


def test_with_an_untrusted_clock_only_a_lockdown_is_obeyed(fleet, site, gate):
    gate.file.write_text(gate.file.read_text().replace('["always"]', "[]"))
    fleet.run(gate), fleet.wait_in_step("gate")
    said = [command(site.config, each, None)["gate"] for each in ("unlock", "lockdown", "release")]
    assert [each.result for each in said] == ["refused", "done", "refused"]
    assert "clock is not trusted" in said[0].message
    assert gate.board.commands == [OFF]


def test_commands_are_off_by_default(fleet, site):
    fleet.run(fleet.add("gate")), fleet.wait_in_step("gate")
    assert "not among" in command(site.config, "lockdown", None)["gate"].message


KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
PUBLIC = KEY.public_key().public_bytes_raw()
GOOD = sealing.sign(KEY, TOPIC, b'{"id": "1", "action": "unlock"}')


@given(st.integers(0, len(GOOD) - 1), st.binary(max_size=3), st.integers(0, 3))
def test_any_change_to_a_signed_message_is_refused(at, put, taken):
    changed = GOOD[:at] + put + GOOD[at + taken :]
    if changed == GOOD:
        assert sealing.verify(PUBLIC, TOPIC, changed) == GOOD[64:]
    else:
        with pytest.raises(MessageError):
            sealing.verify(PUBLIC, TOPIC, changed)


def test_a_signed_message_past_the_limit_is_refused():
    with pytest.raises(MessageError, match="over 8,000,000 bytes"):
        sealing.verify(PUBLIC, TOPIC, sealing.sign(KEY, TOPIC, bytes(8_000_000)))


@given(st.binary(max_size=40) | st.sampled_from([b"[" * 50_000, b'{"id":' * 9000, b"1e999"]))
def test_even_signed_junk_is_only_refused(body):
    with pytest.raises(MessageError):
        sealing.parse(Command, body)
