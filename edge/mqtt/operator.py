"""The operator's connection, and the commands that it gives."""

from __future__ import annotations

import secrets
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from edge.config import Config
from edge.config.fleet import Action
from edge.errors import InputError, MessageError
from edge.fleet import sealing, topics
from edge.fleet.messages import Answer, Command
from edge.mqtt.connection import ANSWER_S, Connection, Heard, read_credentials
from edge.operations import clock
from edge.operations.audit import actor, audit
from edge.operations.fleet.commands import LIFE, life_of
from edge.operations.fleet.master import Master
from edge.store.database import open_database, transaction


@contextmanager
def as_operator(config: Config, session: str = "") -> Iterator[tuple[Master, Connection]]:
    with open_database(config.terminal.state) as database:
        master = Master(database, config)
        credentials = read_credentials(master.broker)
        session = session and master.secret_name(session)
        with closing(Connection(master.broker, credentials, session=session)) as connection:
            yield master, connection


def retained(connection: Connection, patterns: Iterable[str]) -> Iterator[Heard]:
    """Subscribes, and yields what the broker holds. A message to ourselves marks the end."""
    marker = f"{topics.FLEET}/marker/{secrets.token_hex(8)}"
    connection.subscribe([*patterns, marker])
    ticket, heard_s = connection.publish(marker, b"end"), time.monotonic()
    while ticket.accepted is not False and time.monotonic() - heard_s < ANSWER_S:
        for message in connection.receive():
            if message.topic == marker:
                return
            heard_s = time.monotonic()
            yield message
    raise connection.error(f"withholds messages. Let the operator read and write {topics.FLEET}/#")


def command(
    config: Config, action: Action, named: Sequence[str] | None
) -> dict[str, Answer | None]:
    """Gives it to those terminals, or to all. None for each that does not answer."""
    with as_operator(config) as (master, connection):
        members = [member.id for member in master.terminals()]
        for stranger in set(named or ()) - set(members):
            raise InputError(
                f"{stranger!r} is not in the fleet. `nightgate fleet status` lists it."
            )
        now, by = clock.utc_now(), actor()[:200]
        sent = {
            terminal: Command(
                id=str(uuid.uuid4()),
                terminal=terminal,
                action=action,
                by=by,
                issued=now,
                expires=now + life_of(action),
            )
            for terminal in (members if named is None else named)
        }
        with transaction(master.database):
            audit(master.database, config, "command_sent", how=action, message=" ".join(sent))
        connection.subscribe([topics.of("+", "answer")])
        for terminal, each in sent.items():
            topic = topics.of(terminal, "command")
            connection.publish(topic, master.signed(topic, each))
        return _answers(connection, sent)


def _answers(connection: Connection, sent: dict[str, Command]) -> dict[str, Answer | None]:
    answers: dict[str, Answer] = {}
    # Until an unlock has expired, or the door could open after we had said that it did not.
    expired_s = time.monotonic() + LIFE.total_seconds() + 1
    while len(answers) < len(sent) and time.monotonic() < expired_s:
        for message in connection.receive():
            terminal = topics.terminal_in(message.topic)
            with suppress(MessageError):
                answer = sealing.parse(Answer, message.payload)
                if terminal in sent.keys() - answers.keys() and answer.id == sent[terminal].id:
                    answers[terminal] = answer
    return {terminal: answers.get(terminal) for terminal in sent}
