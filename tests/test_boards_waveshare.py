"""The Waveshare driver against pymodbus's server, and its reply parser."""

import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.peers import wait_until
from support.rs485 import COILS, INPUTS, Cable, ModbusBoard, with_crc

from firmware_bridge import waveshare
from firmware_bridge.errors import RelayError
from firmware_bridge.modbus import READ_COILS, READ_INPUTS, WRITE_COIL, Reply, Request, seal
from firmware_bridge.waveshare import WaveshareBoard

# The maker's own frames.
OFF, READ_BACK = bytes.fromhex("01 05 00 00 00 00 CD CA"), bytes.fromhex("01 01 00 00 00 08 3D CC")
ASK_INPUTS = bytes.fromhex("01 02 00 00 00 08 79 CC")
PULSES = {
    0.7: "01 05 02 00 00 07 8D B0",
    3: "01 05 02 00 00 1E 4C 7A",
    5: "01 05 02 00 00 32 4D A7",
}

requests = st.builds(
    Request,
    st.integers(1, 247),
    st.sampled_from([READ_COILS, READ_INPUTS, WRITE_COIL]),
    st.integers(0, 0x207),
    st.integers(0, 300),
)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy computer must not look like a silent board."""
    monkeypatch.setattr(waveshare, "REPLY_S", 10.0)


@pytest.fixture
def cable(tmp_path):
    with closing(Cable(tmp_path / "rs485")) as cable:
        yield cable


@pytest.fixture
def server(cable):
    with closing(ModbusBoard(cable)) as server:
        yield server


@pytest.fixture
def relay(cable, server):
    with closing(driver(cable)) as relay:
        relay.open()
        yield relay


def driver(cable, channel=1, address=1, reads_inputs=True):
    return WaveshareBoard(str(cable.port), channel, address, 9600, reads_inputs)


def poll_until_it_fails(relay, message):
    with pytest.raises(RelayError, match=message):
        wait_until(lambda: relay.poll() is None)


def pulses(server):
    return [request for request in server.requests if request[1] == WRITE_COIL and request != OFF]


def test_opening_switches_off_a_relay_that_was_left_on_and_no_other(cable, server):
    server.set(COILS, 1, True)
    server.set(COILS, 2, True)
    with closing(driver(cable)) as relay:
        for _ in range(2):
            relay.open()
            assert server.relays == {2}
    assert server.requests == [OFF, READ_BACK, ASK_INPUTS] * 2


@pytest.mark.parametrize("seconds", PULSES)
def test_an_unlock_is_the_boards_own_timed_pulse(relay, server, seconds):
    relay.unlock(seconds)
    assert server.requests[-2:] == [bytes.fromhex(PULSES[seconds]), READ_BACK]


@pytest.mark.parametrize(("seconds", "steps"), [(0.01, 1), (0.3, 3), (30, 300), (1e6, 300)])
def test_a_pulse_is_never_zero_nor_over_the_maximum(relay, server, seconds, steps):
    relay.unlock(seconds)
    assert int.from_bytes(pulses(server)[0][4:6], "big") == steps


def test_another_unit_and_channel_switch_on_and_off(cable):
    with closing(ModbusBoard(cable, unit=17)) as server, closing(driver(cable, 8, 17)) as relay:
        relay.open()
        relay.unlock(30)
        assert server.relays == {8}
        relay.lock()
        assert server.relays == set()


def test_the_pulse_ends_without_the_host(relay, server):
    relay.unlock(0.5)
    wait_until(lambda: not server.relays)
    assert server.requests.count(OFF) == 1


def test_closing_after_a_fault_ends_a_pulse_that_may_have_begun(relay, server):
    relay.unlock(30)
    relay.close()
    wait_until(lambda: server.requests.count(OFF) == 2)


def test_a_relay_that_does_not_come_on_is_no_unlock(relay, server):
    server.stuck = True
    with pytest.raises(RelayError, match="did not switch relay 1 on"):
        relay.unlock(30)


def test_a_relay_that_comes_on_by_itself_is_a_fault_and_reopening_ends_it(relay, server):
    server.set(COILS, 1, True)
    poll_until_it_fails(relay, "has relay 1 on")
    relay.open()
    assert server.relays == set()


def test_inputs_count_from_one_and_are_right_at_the_first_poll(cable, server):
    server.set(INPUTS, 1, True)
    server.set(INPUTS, 8, True)
    with closing(driver(cable)) as relay:
        relay.open()
        assert relay.poll() == {1, 8}
        server.set(INPUTS, 1, False)
        wait_until(lambda: relay.poll() == {8})


def test_a_board_without_inputs_works_unless_inputs_are_configured(cable):
    with closing(ModbusBoard(cable, has_inputs=False)):
        with closing(driver(cable, reads_inputs=False)) as relay:
            relay.open()
            assert relay.poll() == frozenset()
        with closing(driver(cable)) as relay, pytest.raises(RelayError, match="for its inputs"):
            relay.open()


def test_polls_do_not_wait_and_an_unlock_waits_for_the_line(relay, cable, server):
    held = []
    server.garble = lambda reply: held.append(reply) or b""
    relay.poll()
    wait_until(lambda: held)
    asked = len(server.requests)
    relay.poll()
    relay.poll()
    server.garble = lambda reply: reply
    cable.write(held[0])
    relay.unlock(3)
    assert server.requests[asked:] == [bytes.fromhex(PULSES[3]), READ_BACK]


def test_noise_around_a_reply_is_skipped(relay, server):
    server.garble = lambda reply: b"\x00\x01" + reply + b"\xff"
    relay.unlock(30)
    assert server.relays == {1}


def test_one_lost_reply_is_no_fault(relay, server, monkeypatch):
    lost = []
    server.garble = lambda reply: lost.append(reply) or b""
    monkeypatch.setattr(waveshare, "REPLY_S", 0.0)
    relay.poll()
    monkeypatch.setattr(waveshare, "REPLY_S", 10.0)
    wait_until(lambda: lost)
    server.garble = lambda reply: reply
    server.set(INPUTS, 3, True)
    wait_until(lambda: relay.poll() == {3})


@pytest.mark.parametrize("reads_inputs", [True, False])
def test_a_board_that_loses_power_is_noticed(cable, server, monkeypatch, reads_inputs):
    with closing(driver(cable, reads_inputs=reads_inputs)) as relay:
        relay.open()
        monkeypatch.setattr(waveshare, "REPLY_S", 0.05)
        server.garble = lambda _: b""
        poll_until_it_fails(relay, "does not answer. Check its power")


def test_an_unanswered_unlock_fails_and_is_not_sent_again(relay, server, monkeypatch):
    server.garble = lambda reply: reply[:-1]
    with monkeypatch.context() as patch:
        patch.setattr(waveshare, "REPLY_S", 0.05)
        with pytest.raises(RelayError, match="does not answer"):
            relay.unlock(30)
    wait_until(lambda: server.relays)
    time.sleep(0.05)
    server.garble = lambda reply: reply
    relay.open()
    assert (server.relays, len(pulses(server))) == (set(), 1)


@pytest.mark.usefixtures("server")
def test_the_wrong_address_is_named(cable, monkeypatch):
    monkeypatch.setattr(waveshare, "REPLY_S", 0.05)
    with closing(driver(cable, address=2)) as relay, pytest.raises(RelayError, match="`address`"):
        relay.open()


def test_after_a_replug_the_missed_unlock_is_never_replayed(relay, cable, server):
    cable.close()
    with pytest.raises(RelayError, match="unplugged"):
        relay.unlock(3)
    cable.plug_in()
    relay.open()
    assert server.requests == [OFF, READ_BACK, ASK_INPUTS] * 2
    relay.unlock(30)
    assert server.relays == {1}
    cable.close()
    with pytest.raises(RelayError, match="unplugged"):
        relay.poll()


@given(st.binary(max_size=40))
def test_the_checksum_is_pymodbuss(body):
    assert seal(body) == with_crc(body)


def sound_reply(request, bits):
    if request.function == WRITE_COIL:
        return request.frame, Reply()
    on = frozenset(n for n, bit in enumerate(reversed(f"{bits:08b}"), 1) if bit == "1")
    return with_crc(bytes([request.unit, request.function, 1, bits])), Reply(on=on)


@given(requests, st.integers(0, 255), st.binary(max_size=20), st.binary(max_size=20))
def test_a_reply_is_found_in_noise_and_only_once_it_is_whole(request_, bits, before, after):
    frame, reply = sound_reply(request_, bits)
    assert request_.find_reply(before + frame[:3] + frame + after) == reply
    assert all(request_.find_reply(frame[:n]) is None for n in range(len(frame)))


@given(requests, st.integers(0, 255))
def test_no_damaged_reply_and_no_other_units_reply_counts(request_, bits):
    frame, _ = sound_reply(request_, bits)
    for bit in range(8 * len(frame)):
        damaged = (int.from_bytes(frame, "big") ^ 1 << bit).to_bytes(len(frame), "big")
        assert request_.find_reply(damaged) is None
    assert request_.find_reply(with_crc(bytes([request_.unit + 1]) + frame[1:-2])) is None


@given(requests, st.integers(0, 255))
def test_a_refusal_gives_its_code(request_, code):
    frame = with_crc(bytes([request_.unit, request_.function | 0x80, code]))
    assert request_.find_reply(frame) == Reply(refusal=code)
