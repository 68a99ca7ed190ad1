"""The rules as they stand, and what they would say to someone now."""

from __future__ import annotations

from edge.access.rules import Rules
from edge.config import Config
from edge.operations import clock, latches
from edge.operations.admission import Conditions, objection
from edge.store import people, settings, terms
from edge.store.database import open_database
from edge.values import Person, Reason


def rules_in_force(config: Config) -> Rules:
    with open_database(config.terminal.state) as database:
        return terms.rules(database)


def has_fleet_rules(config: Config) -> bool:
    with open_database(config.terminal.state) as database:
        return settings.read(database, "fleet_rules") is not None


def objection_to(config: Config, person: Person) -> Reason | None:
    with open_database(config.terminal.state) as database:
        if not (found := people.get(database, person.id)):
            return Reason.UNKNOWN
        is_trusted = clock.trusted_by(database, config) is not None
        conditions = Conditions(terms.rules(database), latches.in_force(database), is_trusted)
    return objection(config, conditions, found.terms)
