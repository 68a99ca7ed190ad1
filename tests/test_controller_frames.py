"""Both frame parsers, the host's and the firmware's own C, on the same hostile streams."""

import ctypes

from hypothesis import given, settings
from hypothesis import strategies as st
from support.chip import c_library

from firmware_bridge.controller.flash import SOURCE
from firmware_bridge.controller.frames import FrameReader, frame
from firmware_bridge.controller.protocol import REQUEST, Status

SIZE = REQUEST.size
# The firmware's `struct frame_reader`, and room after it that must stay untouched.
READER_BYTES, MARGIN = SIZE + 6, 256

bodies = st.binary(min_size=SIZE, max_size=SIZE)


def read_in_c(stream):
    read = c_library(SOURCE / "frame.c").frame_read
    read.restype = ctypes.c_bool
    reader = ctypes.create_string_buffer(READER_BYTES + MARGIN)
    found = [reader.raw[:SIZE] for byte in stream if read(reader, SIZE, byte)]
    assert reader.raw[READER_BYTES:] == bytes(MARGIN)
    return found


def read_in_python(stream, step):
    reader = FrameReader(SIZE)
    return [body for n in range(0, len(stream), step) for body in reader.feed(stream[n : n + step])]


@st.composite
def rubbish(draw):
    """Bytes that hold no sound frame, and cannot complete the one before."""
    text = frame(draw(bodies))
    place = draw(st.integers(1, len(text) - 2))
    return draw(
        st.one_of(
            st.binary(max_size=80).map(lambda noise: b"?" + noise),
            st.just(text[: place + 1]),
            st.just(text[:place] + text[place + 1 :]),
            st.just(text[:place] + text[place - 1 : place].replace(b":", b"0") + text[place:]),
            st.integers(0, 600).map(lambda digits: b":" + b"A" * digits + b"\n"),
            st.binary(max_size=60).filter(lambda body: len(body) != SIZE).map(frame),
        )
    )


def test_a_known_frame():
    # CBF43926 is the CRC-32 of these nine digits in every catalogue.
    assert frame(b"123456789") == b":3132333435363738392639F4CB\n"


@given(bodies)
def test_both_write_the_same_frame(body):
    text = ctypes.create_string_buffer(len(frame(body)))
    c_library(SOURCE / "frame.c").frame_write(text, body, SIZE)
    assert text.raw == frame(body)


@settings(max_examples=200)
@given(
    st.lists(st.tuples(rubbish(), st.lists(bodies, max_size=2)), max_size=6), st.integers(1, 120)
)
def test_both_find_every_sound_frame_and_no_other(parts, step):
    stream = b"".join(noise + b"".join(map(frame, sound)) for noise, sound in parts)
    expected = [body for _, sound in parts for body in sound]
    assert read_in_c(stream) == expected
    assert read_in_python(stream, step) == expected


def test_any_one_wrong_byte_spoils_a_frame():
    text = frame(bytes(range(160, 160 + SIZE)))
    stream = b"".join(
        text[:place] + bytes([byte]) + text[place + 1 :]
        for place in range(len(text))
        for byte in range(256)
        if byte != text[place]
    )
    assert read_in_c(stream) == read_in_python(stream, 4096) == []


def test_statuses_keep_their_order_as_the_clock_wraps():
    before, after = (Status(True, 0, 0, clock_ms, bytes(4)) for clock_ms in (2**32 - 20, 30))
    assert (after.seconds_after(before), before.seconds_after(after)) == (0.05, -0.05)
