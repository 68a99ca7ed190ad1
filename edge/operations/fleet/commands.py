"""Obeying an operator's command, once its signature is checked."""

from __future__ import annotations

import sqlite3
from datetime import timedelta

from edge.config.fleet import Action
from edge.errors import InputError, NightgateError
from edge.fleet.messages import Answer, Command
from edge.operations import clock
from edge.operations.audit import acting_as
from edge.operations.running import Running
from edge.store import fleet_copy
from edge.store.database import Database

LIFE = timedelta(seconds=10)
# Longer, so that clocks which disagree do not stand in its way.
LOCKDOWN_LIFE = timedelta(minutes=2)
# How far the operator's clock may be ahead of the terminal's.
SKEW = timedelta(seconds=10)


def life_of(action: Action) -> timedelta:
    return LOCKDOWN_LIFE if action == "lockdown" else LIFE


def obey(database: Database, running: Running, command: Command, is_retained: bool) -> Answer:
    """Answers and logs it, whatever comes of it."""
    by = f"fleet: {command.by}"
    try:
        with acting_as(by):
            _check(database, running, command, is_retained)
            caveat = _carry_out(running, command)
        answer = Answer(id=command.id, result="done", message=caveat or "Done.")
    except (NightgateError, sqlite3.Error) as error:
        answer = Answer(id=command.id, result="refused", message=str(error))
    reason, how = f"command_{answer.result}", command.action
    running.record(
        "audit", reason=reason, how=how, by=by, command=command.id, message=answer.message
    )
    return answer


def _check(database: Database, running: Running, command: Command, is_retained: bool) -> None:
    config, now = running.config, clock.utc_now()
    # First, so that one which is refused now cannot be sent again when it would not be.
    if not _is_new(database, command):
        raise InputError("It has been heard before.")
    if command.terminal != config.terminal.id:
        raise InputError(f"It is for the terminal {command.terminal}.")
    if is_retained:
        raise InputError("It was retained, and so would come again at each connection.")
    if not (config.fleet and command.action in config.fleet.commands):
        raise InputError(f'"{command.action}" is not among the terminal\'s fleet.commands.')
    is_trusted = clock.trusted_by(database, config) is not None
    if command.action in ("unlock", "release") and not is_trusted:
        raise InputError("The terminal's clock is not trusted, so it cannot tell a stale command.")
    if is_trusted and now > min(command.expires, command.issued + life_of(command.action)):
        raise InputError("It has expired. Check the clocks at both ends.")
    if is_trusted and now < command.issued - max(SKEW, life_of(command.action)):
        raise InputError("It is from the future. Check the clocks at both ends.")
    overtaken = command.issued.timestamp() < fleet_copy.last_lockdown_s(database, now + SKEW)
    if overtaken and command.action in ("unlock", "release"):
        raise InputError("A lockdown was ordered after it.")


def _is_new(database: Database, command: Command) -> bool:
    try:
        return fleet_copy.note_command(database, command)
    except sqlite3.Error:
        # A full disk must not stand in the way of a lockdown, which is harmless to repeat.
        if command.action in ("lockdown", "status"):
            return True
        raise


def _carry_out(running: Running, command: Command) -> str | None:
    """Returns what more the operator must be told."""
    if command.action == "lockdown":
        return running.lock_down()
    if command.action == "unlock":
        running.unlock()
    elif command.action == "release":
        running.lift("lockdown")
    return None
