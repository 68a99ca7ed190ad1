"""Every terminal's events, for the operator."""

from __future__ import annotations

import json
import logging
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from edge.config import Config
from edge.errors import BrokerError, MessageError
from edge.fleet import sealing, topics
from edge.mqtt.operator import as_operator
from edge.mqtt.overview import MAX_REPORT_BYTES
from edge.mqtt.schemas import EventMessage
from edge.store import fleet_master

log = logging.getLogger(__name__)

REMEMBERED = 100_000
RETRY_S = 1.0


def fleet_events(config: Config, session: str) -> Iterator[dict[str, Any]]:
    """Each once, as it comes. With a `session`, the broker keeps them while we are away."""
    heard: OrderedDict[tuple[str, str], None] = OrderedDict()
    told = ""
    while True:
        try:
            for event in _while_connected(config, session):
                if (key := (event["terminal"], event["id"])) not in heard:
                    heard[key], told = None, ""
                    if len(heard) > REMEMBERED:
                        heard.popitem(last=False)
                    yield event
        except BrokerError as error:
            if told != (told := str(error)):
                log.error("%s Trying again.", error)
            time.sleep(RETRY_S)


def _while_connected(config: Config, session: str) -> Iterator[dict[str, Any]]:
    with as_operator(config, session) as (master, connection):
        connection.subscribe([topics.of("+", "event")])
        log.info("Listening.")
        while True:
            for message in connection.receive():
                terminal = topics.terminal_in(message.topic)
                if not fleet_master.is_member(master.database, terminal):
                    continue
                try:
                    sealing.parse(EventMessage, message.payload[:MAX_REPORT_BYTES])
                    # The broker holds each terminal to its own topic, so that names the sender.
                    event = json.loads(message.payload[:MAX_REPORT_BYTES]) | {"terminal": terminal}
                except MessageError:
                    log.warning("%s sent an event that this version cannot read.", terminal)
                else:
                    yield event
