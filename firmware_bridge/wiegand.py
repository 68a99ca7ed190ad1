"""Card numbers in the 26-bit and 34-bit Wiegand formats."""

from __future__ import annotations

from firmware_bridge.board import Card

NUMBER_BITS = 16


def encode(card: Card) -> bytes:
    """Even parity, facility, number and odd parity, left-aligned. Each parity bit covers half."""
    width = card.bits - 2
    _check("facility code", card.facility, width - NUMBER_BITS, card)
    _check("card number", card.number, NUMBER_BITS, card)
    data = card.facility << NUMBER_BITS | card.number
    first, second = divmod(data, 1 << width // 2)
    even, odd = first.bit_count() % 2, 1 - second.bit_count() % 2
    word = even << width + 1 | data << 1 | odd
    return (word << -card.bits % 8).to_bytes((card.bits + 7) // 8, "big")


def _check(name: str, value: int, bits: int, card: Card) -> None:
    if not 0 <= value < 1 << bits:
        raise ValueError(
            f"The {name} {value} does not fit {card.bits}-bit Wiegand. Use 0 to {2**bits - 1}."
        )
