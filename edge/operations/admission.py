"""Whether someone who has been recognised may come in now."""

from __future__ import annotations

from dataclasses import dataclass

from edge.access.rules import Rules, Terms, refusal
from edge.config import Config
from edge.operations.clock import local_now
from edge.values import LATCHES, Latch, Reason
from firmware_bridge.board import Card


@dataclass(frozen=True)
class Conditions:
    rules: Rules
    latches: frozenset[Latch]
    clock_is_trusted: bool


def objection(config: Config, conditions: Conditions, terms: Terms) -> Reason | None:
    for latch in LATCHES:
        if latch in conditions.latches:
            return Reason(latch)
    now = local_now(config) if conditions.clock_is_trusted else None
    if reason := refusal(terms, conditions.rules, config.terminal.id, now):
        return reason
    needs_card = config.door and config.door.card_bits
    return Reason.NO_CARD if needs_card and not card_of(config, terms) else None


def card_of(config: Config, terms: Terms) -> Card | None:
    """None unless a panel decides, and the person has a card that fits its format."""
    if not (config.door and config.door.card_bits and terms.card):
        return None
    own_facility, _, number = terms.card.rpartition(":")
    facility = int(own_facility or config.door.facility)
    fits = config.door.card_bits == 34 or facility < 256
    return Card(facility, int(number), config.door.card_bits) if fits else None
