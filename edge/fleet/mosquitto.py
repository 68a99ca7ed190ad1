"""The broker's configuration and access list."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

from edge.fleet import topics
from edge.fleet.messages import MAX_BYTES

OPERATOR = "operator"


def configuration(port: int, address: str, user: str) -> str:
    return f"""\
# Start it in this folder:  mosquitto -c mosquitto.conf
# After `nightgate fleet add` or `retire`, have it read the access list again:
#   kill -HUP $(cat mosquitto.pid)
user {user}
pid_file mosquitto.pid

listener {port} {address}
cafile ca.pem
certfile broker.pem
keyfile broker.pem
require_certificate true
use_identity_as_username true
allow_anonymous false
acl_file acl

# A terminal keeps each event for mqtt.settle_s, which must be longer than this interval.
persistence true
autosave_interval 60
# For a subscriber who is away. The default is 1,000, and the rest are dropped in silence.
max_queued_messages 1000000
max_packet_size {MAX_BYTES + 1000}
set_tcp_nodelay true
log_type error
log_type warning
"""


def access_list(terminals: Iterable[tuple[str, str]], viewers: Iterable[str]) -> str:
    """`terminals` are pairs of a login and an id. Whoever is not listed gets nothing."""
    lines = ["# Written by `nightgate fleet`, which replaces it.", f"user {OPERATOR}"]
    lines += [f"topic readwrite {root}/#" for root in ("nightgate", topics.FLEET, "homeassistant")]
    for name, terminal in terminals:
        lines += ["", f"user {name}"]
        lines += [f"topic readwrite {topics.of(terminal, kind)}" for kind in get_args(topics.Sent)]
        lines += [f"topic read {topics.of(terminal, kind)}" for kind in get_args(topics.Received)]
        lines += [f"topic read {topics.FLEET}/#", f"topic read {topics.HOME_ASSISTANT_STATUS}"]
        lines += [f"topic write {topics.discovery(terminal)}"]
    for name in viewers:
        lines += ["", f"user {name}", "topic read nightgate/#", "topic read homeassistant/#"]
        lines += [f"topic write {topics.HOME_ASSISTANT_STATUS}"]
    return "\n".join(lines) + "\n"
