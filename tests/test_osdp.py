"""The OSDP reader against libosdp's control panel, on a pseudo-terminal."""

import binascii
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import osdp
import osdp_sys
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.peers import wait_until
from support.rs485 import Cable, Panel

from firmware_bridge import osdp_reader
from firmware_bridge.board import Card
from firmware_bridge.errors import RelayError
from firmware_bridge.line import Line
from firmware_bridge.osdp_frames import Commands
from firmware_bridge.osdp_reader import INSTALL_KEY, OsdpReader
from firmware_bridge.osdp_session import Session

ADDRESS, KEY = 5, bytes(range(16))
ADA, ADA_READ = Card(18, 12345, 26), (26, bytes.fromhex("09 18 1C C0"))
BEN, BEN_READ = Card(4660, 22136, 34), (34, bytes.fromhex("89 1A 2B 3C 40"))
BEEP = {
    "command": osdp.Command.Buzzer,
    "reader": 0,
    "control_code": 2,
    "on_count": 1,
    "off_count": 1,
    "rep_count": 1,
}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy computer must not look like an absent panel."""
    monkeypatch.setattr(osdp_reader, "LISTEN_S", 20.0)
    monkeypatch.setattr(osdp_reader, "COLLECT_S", 20.0)


@pytest.fixture
def cable(tmp_path):
    with closing(Cable(tmp_path / "rs485")) as cable:
        yield cable


@pytest.fixture
def reader(cable):
    with closing(OsdpReader(str(cable.port), ADDRESS, 9600, KEY)) as reader:
        yield reader


@pytest.fixture
def panel(cable, reader):
    with closing(Panel(cable, ADDRESS, KEY)) as panel:
        reader.open()
        yield panel


def serve_until(reader, condition):
    def served():
        with suppress(RelayError):
            reader.poll()
        return condition()

    wait_until(served)


def deliver(reader, panel, card):
    before = len(panel.cards)
    serve_until(reader, lambda: reader.send_card(card))
    serve_until(reader, lambda: len(panel.cards) > before)


def run_alone(code):
    tests = Path(__file__).parent
    paths = {"PYTHONPATH": os.pathsep.join([str(tests), str(tests.parent)])}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | paths, text=True, timeout=120)


def frame(address, control, body):
    head = bytes([0x53, address, len(body) + 7, 0, control]) + body
    return head + binascii.crc_hqx(head, 0x1D0F).to_bytes(2, "little")


def test_cards_reach_the_panel_over_the_secure_channel(reader, panel):
    assert reader.poll() == frozenset()
    assert reader.send_card(ADA)
    assert reader.send_card(BEN)
    serve_until(reader, lambda: len(panel.cards) == 2)
    assert panel.cards == [ADA_READ, BEN_READ]
    assert panel.library.sc_status() == 1


@pytest.mark.parametrize("noise", [b"", b"\x00"], ids=["quiet", "noisy"])
def test_a_read_that_the_panel_did_not_collect_is_never_delivered(
    reader, panel, monkeypatch, noise
):
    deliver(reader, panel, BEN)
    read = Line.read
    with panel.lock, monkeypatch.context() as patch:
        patch.setattr(osdp_reader, "COLLECT_S", 0.05)
        patch.setattr(Line, "read", lambda line, *_: read(line, 0.005) + noise)
        assert not reader.send_card(ADA)
    deliver(reader, panel, BEN)
    assert panel.cards == [BEN_READ] * 2


def lose_a_reply(cable, monkeypatch, longer_than):
    """A list that gets the next such reply, in place of the panel."""
    lost, read = [], cable.read

    def lossy(max_bytes):
        data = read(max_bytes)
        if lost or len(data) <= longer_than:
            return data
        lost.append(data)
        return b""

    monkeypatch.setattr(cable, "read", lossy)
    return lost


def test_a_lost_reply_keeps_the_secure_channel(cable, reader, panel, monkeypatch):
    deliver(reader, panel, ADA)
    lost = lose_a_reply(cable, monkeypatch, longer_than=0)
    serve_until(reader, lambda: lost)
    deliver(reader, panel, BEN)
    assert panel.cards == [ADA_READ, BEN_READ]


def test_a_read_lost_on_the_wire_is_not_sent_again(cable, reader, panel, monkeypatch):
    deliver(reader, panel, BEN)
    lost = lose_a_reply(cable, monkeypatch, longer_than=20)
    reader.send_card(ADA)
    serve_until(reader, lambda: not panel.library.status())
    panel.call_again()
    deliver(reader, panel, BEN)
    assert (len(lost), panel.cards) == (1, [BEN_READ] * 2)


def test_an_absent_panel_is_a_fault_and_gets_no_old_read_when_it_comes(cable, reader, monkeypatch):
    monkeypatch.setattr(osdp_reader, "LISTEN_S", 0.2)
    reader.open()
    assert not reader.send_card(ADA)
    with pytest.raises(RelayError, match="No panel calls OSDP address 5"):
        reader.poll()
    reader.close()
    # It stops listening as soon as the panel has called.
    monkeypatch.setattr(osdp_reader, "LISTEN_S", 30)
    with closing(Panel(cable, ADDRESS, KEY)) as panel:
        reader.open()
        assert reader.poll() == frozenset()
        deliver(reader, panel, BEN)
        assert panel.cards == [BEN_READ]


def test_a_panel_that_goes_quiet_is_a_fault(reader, panel, monkeypatch):
    monkeypatch.setattr(osdp_reader, "ABSENT_S", 0.2)
    with panel.lock, pytest.raises(RelayError, match="No panel calls"):
        wait_until(lambda: reader.poll() is None)


@pytest.mark.parametrize("key", [bytes(16), INSTALL_KEY, None], ids=["wrong", "default", "none"])
def test_a_panel_without_our_key_gets_no_card(cable, reader, monkeypatch, key):
    monkeypatch.setattr(osdp_reader, "LISTEN_S", 0.5)
    monkeypatch.setattr(osdp_reader, "COLLECT_S", 0.2)

    def names_the_cause():
        with pytest.raises(RelayError) as error:
            reader.poll()
        return "sets up no secure channel" in str(error.value)

    with closing(Panel(cable, ADDRESS, key, flags=())) as panel:
        reader.open()
        wait_until(names_the_cause)
        assert not reader.send_card(ADA)
        assert panel.cards == []


@pytest.mark.parametrize("key", [b"", bytes(15), bytes(32), INSTALL_KEY])
def test_a_weak_key_is_refused(cable, key):
    with pytest.raises(RelayError, match="openssl rand -hex 16"):
        OsdpReader(str(cable.port), ADDRESS, 9600, key).open()


def test_after_a_replug_the_missed_read_is_never_replayed(cable, reader, panel):
    deliver(reader, panel, BEN)
    cable.close()
    with pytest.raises(RelayError, match="unplugged"):
        reader.send_card(ADA)
    cable.plug_in()
    reader.open()
    deliver(reader, panel, BEN)
    assert panel.cards == [BEN_READ] * 2


def test_a_restarted_terminal_sends_no_card_and_lets_its_panel_back(
    cable, reader, panel, monkeypatch
):
    deliver(reader, panel, ADA)
    reader.close()
    monkeypatch.setattr(osdp_reader, "LISTEN_S", 0.0)
    with closing(OsdpReader(str(cable.port), ADDRESS, 9600, KEY)) as restarted:
        restarted.open()
        serve_until(restarted, lambda: not panel.library.status())
        panel.call_again()
        deliver(restarted, panel, BEN)
    assert panel.cards == [ADA_READ, BEN_READ]


def test_a_slow_and_shared_bus_keeps_the_secure_channel(cable, reader, monkeypatch):
    """Each command comes byte by byte, behind another reader's talk and a damaged frame."""
    others = frame(6, 5, b"\x60") + frame(0x86, 5, b"\x40") + frame(ADDRESS, 5, b"\x60")[:-1] + b"?"
    write = cable.write

    def trickle(data):
        write(others)
        for byte in data:
            write(bytes([byte]))
            time.sleep(0.001)
        return len(data)

    monkeypatch.setattr(cable, "write", trickle)
    with closing(Panel(cable, ADDRESS, KEY)) as panel:
        reader.open()
        assert [reader.send_card(ADA) for _ in range(3)] == [True] * 3
        serve_until(reader, lambda: panel.cards == [ADA_READ] * 3)


def test_the_panel_may_sound_the_buzzer_but_not_change_the_key(reader, panel):
    def outcome(command):
        before = len(panel.outcomes)
        with panel.lock:
            assert panel.library.submit_command(0, command)
        serve_until(reader, lambda: len(panel.outcomes) > before)
        return panel.outcomes[-1]

    deliver(reader, panel, ADA)
    assert outcome(BEEP) == osdp.CompletionStatus.Ok
    new_key = {"command": osdp.Command.Keyset, "type": 1, "data": bytes(16)}
    assert outcome(new_key) == osdp.CompletionStatus.Failed
    panel.call_again()
    deliver(reader, panel, BEN)


def test_thousands_of_commands_do_not_end_the_process():
    """libosdp 3.2.9 drops a reference to None at each command."""
    code = "from test_osdp import beep_often; print('answered', beep_often(20_000))"
    assert "answered 20000" in run_alone(code)


def beep_often(count):
    session, channel, outcomes = Session(ADDRESS, KEY), SimpleNamespace(), []
    replies = [b""]
    channel.read = lambda _: replies.pop() if replies else b""
    channel.write = lambda data: replies.append(session.answer(data, None).frame) or len(data)
    channel.flush = replies.clear
    panel = osdp_sys.ControlPanel([osdp.PDInfo(ADDRESS, channel, scbk=KEY).get()])
    panel.set_command_completion_callback(lambda _pd, _command, status: outcomes.append(status))
    while not panel.status():
        panel.refresh()
    for number in range(count):
        assert panel.submit_command(0, BEEP)
        while len(outcomes) == number:
            panel.refresh()
    return outcomes.count(osdp.CompletionStatus.Ok)


def test_a_reader_has_no_relay(reader):
    reader.lock()
    with pytest.raises(RelayError, match="no relay"):
        reader.unlock(3.0)


def test_each_start_makes_a_new_challenge():
    challenge = frame(ADDRESS, 0x0C, bytes([3, 0x11, 1, 0x76]) + bytes(8))
    code = (
        "from firmware_bridge.osdp_session import Session\n"
        f"print(Session({ADDRESS}, {KEY}).answer({challenge}, None).frame.hex())"
    )
    first, second = (bytes.fromhex(run_alone(code)) for _ in range(2))
    assert first[8] == second[8] == 0x76
    assert first != second


@settings(max_examples=50)
@given(
    st.lists(
        st.binary(max_size=30) | st.tuples(st.integers(0, 7), st.binary(min_size=1, max_size=20))
    )
)
def test_no_plain_frame_and_no_noise_gets_a_card(pieces):
    session = Session(ADDRESS, KEY)
    for piece in [*pieces, (4, b"\x60"), (5, b"\x60")]:
        received = piece if isinstance(piece, bytes) else frame(ADDRESS, *piece)
        answer = session.answer(received, ADA)
        assert not answer.holds_card
        assert ADA_READ[1] not in answer.frame


@given(
    st.integers(0, 126),
    st.binary(min_size=1, max_size=248),
    st.binary(max_size=300),
    st.integers(1, 40),
)
def test_a_command_is_found_once_in_noise_however_it_is_cut(address, body, noise, step):
    command, commands = frame(address, 5, body), Commands(address)
    stream = noise + frame(address | 0x80, 5, b"\x40") + command[:6] + command + noise
    found = [commands.feed(stream[n : n + step]) for n in range(0, len(stream), step)]
    assert [each for each in found if each] == [command]


@given(st.binary(min_size=1, max_size=20))
def test_no_damaged_command_and_no_other_readers_command_counts(body):
    command = frame(ADDRESS, 5, body)
    # The control byte is left alone: it may change the CRC for an 8-bit checksum.
    for index in {*range(len(command))} - {4}:
        damaged = command[:index] + bytes([command[index] ^ 0x10]) + command[index + 1 :]
        assert Commands(ADDRESS).feed(damaged) == b""
    assert Commands(ADDRESS + 1).feed(command) == b""


@pytest.mark.parametrize("command", ["53 05 07 00 01 60 40", frame(0x7F, 4, b"\x61\x00").hex()])
def test_a_checksum_and_a_broadcast_are_understood(command):
    assert Commands(ADDRESS).feed(bytes.fromhex(command)) == bytes.fromhex(command)
