import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.board import Card
from firmware_bridge.wiegand import encode


def bits_of(card):
    return "".join(f"{byte:08b}" for byte in encode(card))


@pytest.mark.parametrize(
    ("card", "expected"),
    [(Card(18, 12345, 26), "09 18 1C C0"), (Card(4660, 22136, 34), "89 1A 2B 3C 40")],
)
def test_known_cards(card, expected):
    assert encode(card) == bytes.fromhex(expected)


@pytest.mark.parametrize(
    ("card", "parity"), [(Card(0xD4, 0x1B81, 26), "10"), (Card(0x89D4, 0x1B81, 34), "11")]
)
def test_a_reader_makers_parity_examples(card, parity):
    bits = bits_of(card)
    assert bits[0] + bits[card.bits - 1] == parity


@given(st.sampled_from([26, 34]), st.integers(0, 65535), st.integers(0, 65535))
def test_a_panel_would_accept_every_card(length, facility, number):
    facility %= 2 ** (length - 18)
    padded = bits_of(Card(facility, number, length))
    bits, half = padded[:length], length // 2
    assert padded[length:] == "000000"
    assert (bits[:half].count("1") % 2, bits[half:].count("1") % 2) == (0, 1)
    assert (int(bits[1:-17], 2), int(bits[-17:-1], 2)) == (facility, number)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (Card(256, 1, 26), "facility code 256 does not fit 26-bit Wiegand. Use 0 to 255"),
        (Card(65536, 1, 34), "facility code 65536 does not fit 34-bit Wiegand. Use 0 to 65535"),
        (Card(1, 65536, 34), "card number 65536"),
        (Card(1, -1, 26), "card number -1"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(card, message):
    with pytest.raises(ValueError, match=message):
        encode(card)
