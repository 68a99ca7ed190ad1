"""Groups and their hours, holidays, and the clock that they rest on."""

from __future__ import annotations

import re

from flask import Blueprint, render_template

from edge.operations import rules
from edge.operations.clock import local_now
from edge.operations.dates import read_date
from edge.operations.outlook import has_fleet_rules, rules_in_force
from edge.web.visit import Answer, config, done, typed

pages = Blueprint("access", __name__, url_prefix="/access")


@pages.get("")
def page() -> str:
    # Without the groups' sizes, which take a read of every person.
    found = rules_in_force(config())
    clock = {"now": local_now(config()), "source": rules.clock_source(config())}
    from_fleet = has_fleet_rules(config())
    return render_template("access.html", rules=found, from_fleet=from_fleet, **clock)


@pages.post("/groups")
def set_group() -> Answer:
    terminals = tuple(re.findall(r"[^\s,;]+", typed("terminals")))
    changes = {"hours": typed("hours"), "terminals": terminals}
    name, _ = rules.set_group(config(), typed("name"), changes, typed("shown"))
    return done(f"The group {name} is saved.")


@pages.post("/groups/remove")
def remove_group() -> Answer:
    return done(f"The group {rules.remove_group(config(), typed('name'))} is removed.")


@pages.post("/holidays")
def add_holiday() -> Answer:
    rules.set_holiday(config(), day := read_date(typed("day")), typed("name"))
    return done(f"{day} is a holiday.")


@pages.post("/holidays/remove")
def remove_holiday() -> Answer:
    rules.set_holiday(config(), day := read_date(typed("day")), None)
    return done(f"{day} is an ordinary day.")


@pages.post("/clock/<any(trust, distrust):word>")
def vouch(word: str) -> Answer:
    rules.trust_clock(config(), word == "trust")
    return done("The clock is trusted until the next boot." if word == "trust" else None)
